"""Names of people. Each word has one surrogate for the patient, so every form of a name agrees with the others."""

from operator import truediv

from apps.surrogates.core.draws import Draw
from apps.surrogates.core.language import groups, words
from apps.surrogates.core.name_lists import name_lists
from apps.surrogates.core.name_parsing import name_key
from apps.surrogates.core.name_sources import Role
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.people import People
from apps.surrogates.core.replacers.shapes import Shapes
from apps.surrogates.core.spelling import cased_like, spliced, unaccented

# After so many clashes the listed names with this initial are taken to be used up, and then all of them.
_LISTED_ATTEMPTS, _INITIAL_ATTEMPTS = 25, 100
_RARE_LETTERS = 7


class Names:
    def __init__(self, patient: Patient) -> None:
        self._patient = patient
        self._unaccented: dict[str, bool] = {}
        self._lists = name_lists(patient.language)
        self._drawn: dict[tuple[str, Role], str] = {}
        self._spelt: dict[str, str] = {}
        self._rewrites: dict[str, Rewrite] = {}
        self._letters = _other_initials(self._lists.initials, patient.draw("initials"))
        self._taken: set[str] = set()
        self._long_words: list[str] = []
        people = patient.use(People)
        # The first scheme's reading draws first, so that correcting it for one name can move no other's surrogate.
        for reading in (people,) if patient.is_redrawn else dict.fromkeys((people.as_first_read(), people)):
            self._draw_for(reading)

    def _draw_for(self, people: People) -> None:
        self._people, real = people, people.words
        self._taken.update(map(people.formal, real))
        self._long_words += [key for key in real if len(key) > 3]
        self._spelt.clear()
        self._unaccented.clear()
        # In a fixed order, so that a clash between two draws is settled alike however the notes are arranged.
        for key in () if self._patient.is_redrawn else real:
            self.word(key)

    def surrogate(self, mention: Mention) -> Rewrite:
        if mention.text not in self._rewrites:
            self._rewrites[mention.text] = self._rewritten(mention)
        return self._rewrites[mention.text]

    def _rewritten(self, mention: Mention) -> Rewrite:
        self._people.meet(mention)
        text, edits = mention.text, []
        sex: Role | None = None
        previous_end = 0
        for part in self._people.parts(text):
            written = text[part.start : part.end].rstrip(".")
            if part.key.isdecimal():
                new = self._patient.use(Shapes).text(written)
            elif part.initials:
                new = cased_like(written, self.initials(part.key))
            else:
                role = self._people.role(part.key)
                # The second half of "José María" follows the sex of the first.
                compound = sex and role not in (sex, Role.SURNAME) and text[previous_end : part.start] in (" ", "-")
                new = self._draw(part.key, sex) if sex and compound else self.word(part.key)
                # "Mª" has no case of its own to copy.
                new = (
                    new.upper()
                    if written[-1] == "ª" and text.replace("ª", "").isupper()
                    else self._typed_like(written, part.key, new)
                )
                sex = None if role == Role.SURNAME else sex or role
            edits.append((part.start, part.end, new))
            previous_end = part.end
        return Rewrite(spliced(text, edits), self._people.entity(text))

    def initials(self, letters: str) -> str:
        return "".join(self._letters.get(letter) or self._letters["x"] for letter in letters)

    def word(self, key: str) -> str:
        """The surrogate of one folded word of a name."""
        if key not in self._spelt:
            self._spelt[key] = self._word(key)
        return self._spelt[key]

    def _word(self, key: str) -> str:
        if halves := self._people.run_together(key):
            head, tail = halves
            self._taken.update(halves)
            is_title = head in words(self._patient.language, "names.titles")
            opening = self.initials(head) if len(head) == 1 else head if is_title else self.word(head)
            return opening + self.word(tail).lower()
        if singular := self._people.singular(key):
            name = self.word(singular)
            return name + ("es" if name.endswith(("s", "z", "x", "ch", "sh")) else "s")
        if meant := self._people.mistyped(key):
            right = self._draw(meant, self._people.role(meant))
            return right[:-2] + right[-1] + right[-2]
        role, formal = self._people.role(key), self._people.formal(key)
        if role == Role.SURNAME or formal == key:
            return self._draw(key, role)
        name = self._draw(formal, role)
        forms, _ = groups(self._patient.language, "names.nicknames").get(name_key(name), ((), 0))
        short = [form for form in forms[1:] if name_key(form) not in self._patient.real_tokens]
        return short[0] if short else name

    def _draw(self, key: str, role: Role) -> str:
        if (key, role) not in self._drawn:
            draw, initial = self._patient.draw("name", role, key), self._letters.get(key[0], "")
            attempt = 0
            while True:
                wanted = initial if attempt < _INITIAL_ATTEMPTS else ""
                name = self._lists.draw(role, wanted, draw, unlisted=attempt > _LISTED_ATTEMPTS)
                if key not in name and self._is_free(name):
                    break
                attempt += 1
            self._taken.add(self._people.formal(name))
            self._drawn[key, role] = self._lists.spelt(name, role)
        return self._drawn[key, role]

    def _is_free(self, name: str) -> bool:
        if name in self._patient.real_tokens or self._people.formal(name) in self._taken:
            return False
        return not any(map(name.__contains__, self._long_words))

    def _usual(self, key: str) -> str:
        return self._lists.spelt(key, self._people.role(key))

    def _drops_accents(self, key: str) -> bool:
        if key not in self._unaccented:
            self._unaccented[key] = self._is_ever_unaccented(key)
        return self._unaccented[key]

    def _is_ever_unaccented(self, key: str) -> bool:
        """Whether this word, or another of the same name, is ever written without an accent that it should have."""
        for text in {mention.text for mention in self._people.mentions_of(key)}:
            for part in self._people.parts(text):
                written = text[part.start : part.end]
                if not written.replace("ñ", "n").isascii() or len(written.rstrip(".")) < len(part.key):
                    continue
                usual = self._usual(part.key)
                if _stressless(usual) != usual or ("ñ" in usual and text.isascii()):
                    return True
        return False

    def _typed_like(self, written: str, key: str, name: str) -> str:
        """With the original's case, and its writer's way with accents."""
        if not name.isascii() and _stressless(written) == written and self._drops_accents(key):
            name = _stressless(name) if "ñ" in written or "ñ" not in self._usual(key) else unaccented(name)
        is_slip = len(written) > 3 and written[:2].isupper() and written[2:].islower() and written.isalpha()
        if is_slip and "'" not in self._usual(key):  # "OBrien" has only lost its apostrophe.
            return name[:2].upper() + name[2:]
        return cased_like(written, name)


def _stressless(word: str) -> str:
    """Without accents, but with the ñ that even a hasty writer keeps."""
    return "ñ".join(map(unaccented, word.split("ñ")))


def _other_initials(letters: list[tuple[str, int]], draw: Draw) -> dict[str, str]:
    """Another letter for each, which begins the surrogate of every name that the letter begins.

    So an initial agrees with its name even if the name first appears in next month's notes, and two initials never
    merge. Rare letters are swapped among themselves, or surrogates would be full of names with X and Q.
    """
    return _swapped(letters[:-_RARE_LETTERS], draw) | _swapped(letters[-_RARE_LETTERS:], draw)


def _swapped(letters: list[tuple[str, int]], draw: Draw) -> dict[str, str]:
    """The letters, commonest first, take the places of a shuffle that tends to put common letters first."""
    own, weights = zip(*letters, strict=True)
    order = [letter for _, letter in sorted(zip(map(truediv, draw.fractions(len(own)), weights), own, strict=True))]
    for at, letter in enumerate(own):
        if order[at] == letter:
            order[at], order[at - 1 if at else 1] = order[at - 1 if at else 1], letter
    return dict(zip(own, order, strict=True))
