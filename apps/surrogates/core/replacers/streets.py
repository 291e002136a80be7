"""Street addresses: another name and other numbers, around the same words for the street's type and the flat."""

from apps.surrogates.core.language import groups, value, words
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.proper_names import ProperNames, Term, runs, terms
from apps.surrogates.core.replacers.shapes import Shapes
from apps.surrogates.core.spelling import Edit, cased_like, phrase_cased_like, spliced

_ORDINALS = {1: "st", 2: "nd", 3: "rd"}
_DOORS = "abcdef"


class Streets:
    def __init__(self, patient: Patient) -> None:
        self._patient, self._language = patient, patient.language

    def surrogate(self, mention: Mention) -> Rewrite:
        text, language = mention.text, self._language
        found = terms(text)
        named = self.names_in(text)
        edits: list[Edit] = []
        keys = []
        for run, key in named:
            start, end = run[0].start, run[-1].end
            keys.append(key)
            edits.append((start, end, written_in(text, start, end, self.other_name(key))))
        replaced = {term for run, _ in named for term in run}
        edits += self._other_edits(text, [term for term in found if term not in replaced])
        if found and not edits:  # "Avenue K"
            start, end, _ = min(found, key=lambda term: term.key in words(language, "streets.types"))
            edits.append((start, end, self._patient.use(Shapes).text(text[start:end])))
        return Rewrite(spliced(text, edits), keys[0] if keys else " ".join(term.key for term in found))

    def names_in(self, text: str) -> list[tuple[list[Term], str]]:
        """The terms of each name in an address, and the key by which its other mentions are known."""
        found, particles = terms(text), words(self._language, "streets.particles")
        first = value(self._language, "streets.type_comes_first")
        named = runs(text, found, self._distinctive(text, found), particles, leading=first)
        return [(run, " ".join(term.key for term in run if term.key not in particles) or run[0].key) for run in named]

    def other_name(self, key: str) -> str:
        return self._patient.use(ProperNames).name("streets.names", key, patterns="streets.patterns")

    def _distinctive(self, text: str, found: list[Term]) -> set[Term]:
        language = self._language
        # Only one word is the type: the other in "Court Street" is the name.
        known = words(language, "streets.types")
        types = [term for term in found if term.key in known]
        own_type = types[-1:]
        if value(language, "streets.type_comes_first"):
            # Each line of "Urb. Los Pinos, C/ Abeto" has its own, and "Gran Vía" has none.
            own_type = [
                term
                for term in types
                if not text[: term.start].rstrip()[-1:].isalpha()
                and (term is types[0] or "," in text[term.start - 2 : term.start])
            ]
        plain = words(language, "streets.units", "streets.particles", "streets.directions")
        distinctive = set()
        for place, term in enumerate(found):
            follows_number = place > 0 and found[place - 1].key.isdecimal() and found[place - 1].end == term.start
            short = len(term.key) < (3 if follows_number else 2) and term.key.isascii()
            if not (term.key.isdecimal() or term.key in plain or term in own_type or short):
                distinctive.add(term)
        return distinctive

    def _other_edits(self, text: str, rest: list[Term]) -> list[Edit]:
        own = {term.key for term in rest}
        directions, rare_types = (
            groups(self._language, "streets.directions"),
            groups(self._language, "streets.rare_types"),
        )
        edits: list[Edit] = []
        for term in rest:
            written = text[term.start : term.end]
            number = edits[-1][2] if edits and edits[-1][1] == term.start and edits[-1][2].isdecimal() else ""
            if term.key.isdecimal():
                new = self._patient.use(Shapes).token(written, own)
            elif number and term.key in ("st", "nd", "rd", "th"):
                teen = number[-2:-1] == "1"
                new = cased_like(written, "th" if teen else _ORDINALS.get(int(number[-1]), "th"))
            elif (
                edits
                and written.isascii()
                and term.key in _DOORS
                and len(term.key) == 1
                and "/" not in text[term.end : term.end + 1]
            ):
                new = cased_like(written, self._patient.draw("door", term.key).choice(_DOORS.replace(term.key, "")))
            elif member := directions.get(term.key) or rare_types.get(term.key):
                group, place = member
                step = self._patient.draw("direction").between(1, len(group) - 1)
                new = cased_like(written, group[(place + step) % len(group)])
            else:
                continue
            edits.append((term.start, term.end, new))
        return edits


def written_in(text: str, start: int, end: int, name: str) -> str:
    """A street's name as it is to stand in this place. An address does not open with a particle."""
    if not text[:start].strip():
        name = name[next(at for at, letter in enumerate(name) if letter.isupper()) :]
    return phrase_cased_like(text[start:end], name)
