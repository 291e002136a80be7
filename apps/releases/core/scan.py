"""Looks in released notes for what was replaced elsewhere in the patient's notes, and for what the site knows.

It shares no logic with the taggers' own second pass, and accepts more, so that it can find what that pass let go.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Any

from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.corpora.core.notes import Span
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.corpora.core.schemes import Scheme
from apps.formats.core.columns import plain
from apps.releases.core.release import Released, Replacement
from apps.releases.core.spotting import STEM, Token, forms_of, openings, stems_in
from apps.surrogates.core.policies import Policy
from apps.surrogates.core.spelling import blanked
from apps.taggers.core.eponyms import follows_title, is_eponym
from apps.taggers.core.known import known_numbers
from apps.taggers.core.labels import label_for
from apps.taggers.core.tokens import fold
from apps.taggers.core.wordlists import is_ordinary, own_list, zipfs

_DESCRIPTIONS = frozenset({Kind.AGE, Kind.SEX, Kind.RELATIVE, Kind.PROFESSION})
_COLUMNS = {
    Kind.EMAIL: "email|correo",
    Kind.PHONE: "phone|mobile|fax|telefono|movil",
    Kind.POSTAL_CODE: "zip|postal|postcode",
    Kind.CITY: "(?<!ethni)city|town|ciudad|localidad|municipio",
    Kind.STREET: "address|street|direccion|domicilio",
    Kind.IDENTIFIER: "ssn|passport|dni|memberid|accountn",
}
_STARTS_SENTENCE = re.compile(r"(?:^|[.!?:\n*•-])\s*$")
_GOES_ON = re.compile(r" +[a-z]")
_PLACES = frozenset({Kind.STREET, Kind.CITY, Kind.STATE, Kind.COUNTRY, Kind.LOCATION})
_PLACE_CUE = re.compile(
    r"\b(?:from|near|(?:liv\w+|born|home|resid\w+) in|(?:mov|relocat)\w+ to"
    r"|(?:vive|reside) en|(?:natural|vecin[oa]) de) $",
    re.IGNORECASE,
)
_EVERYDAY_ZIPF = 4.6


class Basis(StrEnum):
    """Why something is sought. The values are stored."""

    REPLACED = "scan_replaced"
    KNOWN = "scan_known"
    STAFF = "scan_staff"


@dataclass(frozen=True, slots=True)
class Hit:
    """`span` counts in the original. A hit in the metadata has its `field`, and an empty span."""

    span: Span
    basis: Basis
    field: str = ""


class Sought:
    """Identifiers by their letters and digits alone, so that "555-0142" is also "555 0142"."""

    def __init__(self, scheme: Scheme, policy: Policy) -> None:
        self.scheme, self.policy = scheme, policy
        self.terms: dict[str, tuple[Kind, str, Basis]] = {}
        self.stems: set[str] = set()
        self._in_order: list[str] = []

    def add(self, text: str, kind: Kind, basis: Basis, label: str = "") -> None:
        if kind in _DESCRIPTIONS or self.policy.keeps(kind):
            return
        term = kind, label or label_for(self.scheme, kind), basis
        for form in forms_of(text, kind):
            self.terms.setdefault(form, term)
            self.stems.add(form[:STEM])

    def has_longer(self, opening: str) -> bool:
        if len(self._in_order) < len(self.terms):
            self._in_order = sorted(self.terms)
        at = bisect_right(self._in_order, opening)
        return at < len(self._in_order) and self._in_order[at].startswith(opening)


@lru_cache(maxsize=1024)
def kind_of_column(column: str) -> Kind | None:
    """What a column of the patient table holds, by its heading."""
    return next((kind for kind, names in _COLUMNS.items() if re.search(names, plain(column))), None)


def sought_staff(staff: Iterable[StaffRecord], scheme: Scheme, policy: Policy) -> Sought:
    sought = Sought(scheme, policy)
    for person in staff:
        sought.add(person.name, Kind.CLINICIAN_NAME, Basis.STAFF)
        sought.add(person.id or "", Kind.IDENTIFIER, Basis.STAFF)
    return sought


class Scan:
    """The scan of one patient's notes. `replaced` gives each replacement with the text that it replaced."""

    def __init__(
        self, replaced: Iterable[tuple[str, Replacement]], known: PatientRecord, staff: Sought, language: str
    ) -> None:
        self._own, self._staff, self._language = Sought(staff.scheme, staff.policy), staff, language
        self._birth_date = None if staff.policy.keeps(Kind.DATE) else known.birth_date
        for name in known.names:
            self._own.add(name, Kind.PATIENT_NAME, Basis.KNOWN)
        for number in (*known.record_numbers, *([] if known.id.isalpha() else [known.id])):
            self._own.add(number, Kind.IDENTIFIER, Basis.KNOWN)
        for column, value in known.attributes.items():
            if kind := kind_of_column(column):
                self._own.add(value, kind, Basis.KNOWN)
        for text, change in replaced:
            if not change.kept:
                self._own.add(text, change.kind, Basis.REPLACED, change.label)

    def hits(self, released: Released, original_meta: Mapping[str, Any]) -> list[Hit]:
        changes = [change for change in released.replacements if not change.kept]
        ends = [change.released_end for change in changes]
        found = []
        for span, basis in self._found(released.note.text, changes):
            before = bisect_right(ends, span.start)
            growth = changes[before - 1].released_end - changes[before - 1].end if before else 0
            found.append(Hit(Span(span.start - growth, span.end - growth, span.label), basis))
        for field, value in released.note.meta.items():
            # A shifted date may well fall on another of the patient's real ones.
            was_shifted = value != original_meta.get(field)
            for span, basis in (hit for text in _texts(value) for hit in self._found(text, ())):
                if not (was_shifted and self._own.scheme.kind_of(span.label) == Kind.DATE):
                    found.append(Hit(Span(0, 0, span.label), basis, field))
                    break
        return found

    def _found(self, text: str, changes: Sequence[Replacement]) -> Iterator[tuple[Span, Basis]]:
        unchanged = blanked(text, [(change.released_start, change.released_end) for change in changes])
        births = self._births(unchanged)
        yield from ((span, Basis.KNOWN) for span in births)
        reached = 0
        for tokens in openings(unchanged, stems_in(unchanged, self._own.terms), self._staff.stems):
            if (hit := self._longest(text, unchanged, tokens)) and hit[0].start >= reached:
                reached = hit[0].end
                if not any(birth.start < hit[0].end and hit[0].start < birth.end for birth in births):
                    yield hit

    def _births(self, text: str) -> list[Span]:
        if not self._birth_date:
            return []
        return list(known_numbers(text, PatientRecord("", birth_date=self._birth_date), self._own.scheme))

    def _longest(self, text: str, unchanged: str, following: Iterable[Token]) -> tuple[Span, Basis] | None:
        best, form, tokens, words = None, "", [], []
        for start, end in following:
            tokens.append((start, end))
            words.append(fold(unchanged[start:end]))
            form = (form + words[-1]).lstrip("0")
            term = self._own.terms.get(form) or self._staff.terms.get(form)
            if term and self._is_meant(text, tokens, words, *term[::2]):
                best = Span(tokens[0][0], end, term[1]), term[2]
            if not (self._own.has_longer(form) or self._staff.has_longer(form)):
                break
        return best

    def _is_meant(self, text: str, tokens: Sequence[Token], words: Sequence[str], kind: Kind, basis: Basis) -> bool:
        """Whether these words stand for the identifier here, and not for themselves, as "brown" mostly does."""
        start, end = tokens[0][0], tokens[-1][1]
        if not all(map(str.isalpha, words)) or follows_title(text, start):
            return True
        if is_eponym(text, start, end) or len("".join(words)) < 3:
            return False
        # Any large roster has a Parkinson, and a note that says no more than that means the disease.
        if basis == Basis.STAFF and len(words) == 1 and words[0] in own_list("eponyms"):
            return False
        capitals = all(text[begin].isupper() for begin, _ in tokens)
        if not all(len(word) < 3 or is_ordinary(word, self._language) for word in words):
            return capitals or basis != Basis.STAFF or len(words) > 1
        is_own = basis != Basis.STAFF and (kind in NAME_KINDS or kind in _PLACES)
        if len(words) > 1:
            is_whole = is_own and min(map(len, words)) > 2
            return is_whole or (text[start].isupper() and text[tokens[-1][0]].isupper())
        before = text[max(start - 20, 0) : start]
        # "Oxford" is a frequent word because it is a town, and "Normal" a town in spite of being one.
        if kind in _PLACES and (_PLACE_CUE.search(before) or zipfs(self._language).get(words[0], 0) < _EVERYDAY_ZIPF):
            return True
        stands_out = text[start:end].istitle() or (text[start:end].isupper() and before != before.upper())
        if kind in _PLACES and stands_out and not _GOES_ON.match(text, end):
            return True
        return is_own and stands_out and not _STARTS_SENTENCE.search(before)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(inner)
    elif value is not None:
        yield str(value)
