"""Organisations and landmarks keep their type: a hospital stays a hospital, and a lake a lake."""

from functools import cached_property

from apps.corpora.core.kinds import Kind
from apps.surrogates.core.gazetteers import gazetteer
from apps.surrogates.core.geography import Geography
from apps.surrogates.core.language import value, words
from apps.surrogates.core.patient import Mention, Patient, Rewrite
from apps.surrogates.core.proper_names import ProperNames, Term, runs, terms
from apps.surrogates.core.replacers.shapes import Shapes
from apps.surrogates.core.spelling import Edit, cased_like, phrase_cased_like, spliced

_LONGEST_ACRONYM = 5


class Organisations:
    def __init__(self, patient: Patient) -> None:
        self._patient, self._language = patient, patient.language
        self._particles = words(patient.language, "organisations.particles")

    def surrogate(self, mention: Mention) -> Rewrite:
        text = mention.text
        if (full := self._by_initials.get(text.lower())) and len(text) > 1:
            rewritten = self.surrogate(full)
            initials = self.initials(rewritten.text)
            if initials != text.lower():
                return Rewrite(initials if text.islower() else initials.upper(), rewritten.entity)
        found, named = terms(text), self._runs(mention)
        entity = " ".join(term.key for term in (named[0] if named else found) if term.key not in self._particles)
        edits = [self._edit(text, run) for run in named]
        if mention.kind == Kind.ORGANISATION:
            edits = self._with_types(text, named, edits)
        return Rewrite(spliced(text, edits), entity)

    def _runs(self, mention: Mention) -> list[list[Term]]:
        found, joins = terms(mention.text), value(self._language, "organisations.particles_join_names")
        return runs(mention.text, found, self._distinctive(found, mention.kind), self._particles, leading=joins)

    def own_name(self, mention: Mention) -> tuple[int, int, str] | None:
        """Where an organisation's name is, and its key, unless it is a town's, a saint's, a number or an acronym."""
        text, types = mention.text, words(self._language, "organisations.more_types", "organisations.saints")
        for run in self._runs(mention)[:1]:
            key = " ".join(term.key for term in run if term.key not in self._particles)
            start, end = run[0].start, run[-1].end
            is_plain = key.replace(" ", "").isalpha() and types.isdisjoint(key.split()) and text[end - 2] not in "'’"
            if is_plain and not self._is_town(key) and not self._is_acronym(text[start:end], text):
                return start, end, key
        return None

    def other_name(self, key: str) -> str:
        return self._patient.use(ProperNames).name("organisations.names", key, patterns="organisations.patterns")

    def _with_types(self, text: str, named: list[list[Term]], edits: list[Edit]) -> list[Edit]:
        """Puts back the "Dialysis" of "Harlow Dialysis Center". Its draw is the first scheme's, so no other moves."""
        types = words(self._language, "organisations.more_types")
        own = [[term for term in run if term.key not in types and term.key not in self._particles] for run in named]
        if not any(own):
            return edits
        narrowed, leads = [], value(self._language, "organisations.particles_join_names")
        for run, terms_of_name, (start, end, new) in zip(named, own, edits, strict=True):
            if terms_of_name:
                before = [term for term in run if start <= term.start < terms_of_name[0].start and term.key in types]
                # Not the "Fire" of "Fire Island Clinic", in a language that puts the type last.
                if before and (leads or run[run.index(before[-1]) + 1].key in self._particles):
                    start = run[run.index(before[-1]) + 1].start
                if any(term.start > terms_of_name[-1].start and term.key in types for term in run):
                    end = terms_of_name[-1].end
                narrowed.append((start, end, new))
        return narrowed

    def _distinctive(self, found: list[Term], kind: Kind) -> set[Term]:
        """Where every word is a common one, as in "General Hospital", those that are not its type are its name."""
        types = words(self._language, "organisations.types" if kind == Kind.ORGANISATION else "places.landmarks")
        others = {term for term in found if term.key not in types and term.key not in self._particles}
        distinctive = {term for term in others if term.key not in words(self._language, "organisations.qualifiers")}
        return distinctive or others or set(found[:1] if len(found) > 1 else found)

    def _edit(self, text: str, run: list[Term]) -> Edit:
        start, end = run[0].start, run[-1].end
        core = run[next((at for at, term in enumerate(run) if term.key not in self._particles), 0) :]
        written, key = text[core[0].start : end], " ".join(term.key for term in core)
        names = self._patient.use(ProperNames)
        if self._is_town(key):
            return core[0].start, end, cased_like(written, self._patient.use(Geography).town(key).name)
        if key.replace(" ", "").isdecimal() or self._is_acronym(written, text):
            return core[0].start, end, self._patient.use(Shapes).text(written)
        # "St. Luke's" keeps both its saint and its possessive.
        possessive = text[end - 2 : end] if text[end - 2 : end].lower() in ("'s", "’s") else ""
        if len(core) > 1 and core[0].key in words(self._language, "organisations.saints"):
            saint = names.name("organisations.saint_names", core[1].key.removesuffix("s"))
            return core[1].start, end, cased_like(text[core[1].start : end], saint) + possessive
        return start, end, named_in(text, start, end, self.other_name(key)) + possessive

    def _is_town(self, key: str) -> bool:
        """Nearly any word is some village's name, so only a large town or one of this patient's counts."""
        if key in self._patient.use(Geography).real_towns:
            return True
        return any(town.large for town in gazetteer(self._language).towns_named(key)[:1])

    def _is_acronym(self, written: str, text: str) -> bool:
        if not written.isupper() or not written.isalpha() or len(written) > _LONGEST_ACRONYM:
            return False
        return not text.isupper() or (written == text and (len(written) < 4 or sum(map(written.count, "AEIOU")) < 2))

    def initials(self, text: str) -> str:
        return "".join(term.key[:1] for term in terms(text) if term.key not in self._particles)

    @cached_property
    def _by_initials(self) -> dict[str, Mention]:
        """So that an acronym follows the name that it stands for."""
        named = [m for m in self._patient.mentions if m.kind == Kind.ORGANISATION and " " in m.text.strip()]
        return {self.initials(mention.text): mention for mention in sorted(named, key=lambda mention: mention.text)}


def named_in(text: str, start: int, end: int, name: str) -> str:
    """An organisation's own name as it is to stand in this place."""
    if not text[:start].strip() or not text[start - 1].isspace():
        name = name.removeprefix("de ")
    return phrase_cased_like(text[start:end], name)
