"""The real identifiers that are known, from gold spans and the patient table, and where a text holds one."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date

from apps.comparison.core.results import Place
from apps.corpora.core.folding import fold
from apps.corpora.core.kinds import NAME_KINDS, Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import Scheme
from apps.releases.core.scan import kind_of_column
from apps.surrogates.core.date_words import forms
from apps.taggers.core.wordlists import zipfs

_PIECE = re.compile(r"[^\W\d_]+(?:[\u0300-\u036f]+[^\W\d_]*)*|\d+")
_TOO_BROAD = frozenset({Kind.AGE, Kind.SEX, Kind.RELATIVE, Kind.PROFESSION, Kind.STATE, Kind.COUNTRY})
# Many schemes have one label for all names, and a relative's leads to the patient too.
_DIRECT = frozenset({Kind.PATIENT_NAME, Kind.OTHER_NAME, Kind.IDENTIFIER, Kind.PHONE, Kind.EMAIL, Kind.STREET})
# Anything shorter, and any commoner word by itself, turns up by chance. The frequency is once in a million words.
_SHORTEST_WORD, _SHORTEST_CODE, _RARE_ZIPF = 4, 5, 3.0


@dataclass(slots=True)
class Identifier:
    """`place` is in a training note. A whole one is no mere part of a name."""

    kind: Kind
    is_whole: bool
    place: Place | None
    patients: set[str] = field(default_factory=set)

    @property
    def is_direct(self) -> bool:
        """Whether it leads to one patient by itself."""
        return self.is_whole and self.kind in _DIRECT and len(self.patients) == 1


@dataclass(frozen=True, slots=True)
class Sighting:
    start: int
    end: int
    form: str
    identifier: Identifier


def patient_of(note: Note) -> str:
    """A note with no patient is its own, whom the table may list under the note's id."""
    return note.patient or note.id


def form_of(text: str) -> str:
    """Without case, accents or punctuation, and with digits run together: "555-0142" is also "555 0142"."""
    form = ""
    for piece in _PIECE.findall(text):
        form = _extended(form, fold(piece))
    return form


class Register:
    def __init__(self, notes: Iterable[Note], records: Iterable[PatientRecord], scheme: Scheme, language: str) -> None:
        self.identifiers: dict[str, Identifier] = {}
        self._language, self._unowned = language, set[str]()
        records = list(records)
        listed = {record.id for record in records}
        for note in notes:
            if note.patient is None and note.id not in listed:
                self._unowned.add(note.id)
            for span in note.spans or ():
                place = Place(note.id, span.start, span.end)
                self._add(note.text[span.start : span.end], scheme.kind_of(span.label), patient_of(note), place)
        for record in records:
            for text, kind in self._listed(record):
                self._add(text, kind, record.id, None)
        self._forms = sorted(self.identifiers)
        self._openings: dict[str, str] = {}

    def sightings(self, text: str) -> Iterator[Sighting]:
        """The longest at each place, without overlaps."""
        pieces, places, reached = _PIECE.findall(text), list[tuple[int, int]](), 0
        for first, piece in enumerate(pieces):
            if (form := self._openings.get(piece)) is None:
                form = _extended("", fold(piece))
                form = self._openings[piece] = form if self._begins(form) else ""
            if form and first >= reached and (found := self._longest(form, pieces, first)):
                places, reached = places or [match.span() for match in _PIECE.finditer(text)], found[1] + 1
                yield Sighting(places[first][0], places[found[1]][1], found[0], self.identifiers[found[0]])

    def _longest(self, form: str, pieces: list[str], last: int) -> tuple[str, int] | None:
        found = None
        while True:
            found = (form, last) if form in self.identifiers else found
            last += 1
            if last == len(pieces) or not self._begins(form := _extended(form, fold(pieces[last]))):
                return found

    def _begins(self, form: str) -> bool:
        at = bisect_left(self._forms, form)
        return at < len(self._forms) and self._forms[at].startswith(form)

    def _add(self, text: str, kind: Kind, patient: str, place: Place | None) -> None:
        if kind in _TOO_BROAD:
            return
        form = form_of(text)
        words, found = form.split(), {form: True}
        if kind in NAME_KINDS:
            names = [word for word in words if len(word) > 1]
            found = dict.fromkeys(names, False) | {form: len(names) > 1}
            if len(names) > 1:  # Without the middle name, and with the surname first or last.
                orders = (
                    [names[0], names[-1]],
                    [names[-1], names[0]],
                    [*names[1:], names[0]],
                    [names[-1], *names[:-1]],
                )
                found |= dict.fromkeys(map(" ".join, orders), True)
        elif kind in (Kind.IDENTIFIER, Kind.PHONE):
            digits = "".join(filter(str.isdecimal, form))
            found |= dict.fromkeys((digits.lstrip("0"), digits[-10:].lstrip("0")), True)
        for own, is_whole in found.items():
            if self._is_telling(own) or (is_whole and kind in NAME_KINDS):
                self._enter(own, Identifier(kind, is_whole, place, {patient}))

    def _enter(self, form: str, new: Identifier) -> None:
        """Of all that a form is called, the gravest counts."""
        known = self.identifiers.setdefault(form, new)
        if new.is_direct and not (known.is_whole and known.kind in _DIRECT):
            known.kind, known.is_whole = new.kind, True
        if new.place is None:  # The table says whose it is, which a note with no patient does not.
            known.patients -= known.patients & self._unowned
        known.patients |= new.patients

    def _is_telling(self, form: str) -> bool:
        if form.isalpha():
            return len(form) >= _SHORTEST_WORD and zipfs(self._language).get(form, 0) < _RARE_ZIPF
        return len(form.replace(" ", "")) >= _SHORTEST_CODE

    def _listed(self, record: PatientRecord) -> Iterator[tuple[str, Kind]]:
        yield from ((name, Kind.PATIENT_NAME) for name in record.names)
        yield from ((number, Kind.IDENTIFIER) for number in record.record_numbers)
        if not record.id.isalpha():
            yield record.id, Kind.IDENTIFIER
        yield from ((value, kind) for column, value in record.attributes.items() if (kind := kind_of_column(column)))
        if record.birth_date:
            yield from ((written, Kind.DATE) for written in self._written(record.birth_date))

    def _written(self, born: date) -> list[str]:
        day, year, month = born.day, born.year, forms(self._language, "months")[born.month - 1][0]
        numbers = [
            f"{born:%m %d} {year}",
            f"{born:%d %m} {year}",
            f"{born.month} {day} {year}",
            f"{day} {born.month} {year}",
        ]
        return [
            born.isoformat(),
            *numbers,
            f"{month} {day} {year}",
            f"{day} {month} {year}",
            f"{day} de {month} de {year}",
        ]


def _extended(form: str, piece: str) -> str:
    if not form:  # Spreadsheets drop the zeros in front.
        return piece.lstrip("0")
    return form + piece if form[-1].isdecimal() and piece[:1].isdecimal() else f"{form} {piece}"
