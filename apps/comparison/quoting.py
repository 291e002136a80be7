"""What quotes real notes is stored as places in notes, and read from them when shown. So an erasure leaves nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from apps.comparison.board import Board
from apps.comparison.core import inputs
from apps.comparison.core.ngrams import WORD
from apps.comparison.core.results import Cell, Pair, Place, Result, Table
from apps.comparison.models import Measurement
from apps.comparison.reading import Side
from apps.corpora.access import is_blind, record_listing
from apps.corpora.consent import willing
from apps.corpora.models import Corpus, Note
from apps.projects.access import Access

BLIND = "You have open work on some of these notes, so their words and pairs are hidden until you have finished it."

_IDENTIFIERS = "identifiers_found"
_LONGEST = 1200


@dataclass(frozen=True, slots=True)
class Passage:
    note: Note
    start: int
    end: int
    before: str
    text: str
    after: str


@dataclass(frozen=True, slots=True)
class ShownPair:
    kind: str
    sentence: str
    synthetic: Passage
    real: Passage | None


@dataclass(frozen=True, slots=True)
class Quotations:
    tables: list[Table]
    pairs: list[ShownPair]


def places_of(result: Result, comparison: inputs.Comparison, own: Side, real: Side) -> dict[str, Any]:
    """As `confidential_dict`, with notes under their primary keys, and a place for the first cell of each row."""

    def keyed(place: Place, side: Side) -> Place:
        return replace(place, note=str(side.keys[place.note]))

    pairs = [
        replace(pair, synthetic=keyed(pair.synthetic, own), real=pair.real and keyed(pair.real, real))
        for pair in result.pairs
    ]
    tables = [replace(table, rows=tuple(_placed(table, comparison, own, real))) for table in result.quoting_tables]
    return Result(quoting_tables=tuple(tables), pairs=tuple(pairs)).confidential_dict()


def is_hidden_from(access: Access, board: Board) -> bool:
    """Pairs and identifiers show where the gold is, and a release's words what was replaced."""
    corpora = board.present.inputs(board.comparison, [column.candidate for column in board.columns], "")
    return is_blind(access, Note.objects.filter(corpus__in=[corpus.pk for corpus in corpora]))


def quotations_of(access: Access, measurement: Measurement) -> Quotations:
    """Records the reading. Nothing is quoted of a patient who has since opted out or been erased."""
    stored = Result.from_dict(measurement.figures, measurement.places)
    places = [place for pair in stored.pairs for place in (pair.synthetic, pair.real) if place]
    places += [_place(row[0]) for table in stored.quoting_tables for row in table.rows]
    rows = willing(Note.objects.filter(id__in={int(place.note) for place in places}))
    notes = {str(note.id): note for note in rows.select_related("corpus").defer("folded")}
    pairs = list(_shown(stored.pairs, notes))
    read: dict[Corpus, dict[Note, None]] = {}
    for passage in (one for pair in pairs for one in (pair.synthetic, pair.real) if one):
        read.setdefault(passage.note.corpus, {})[passage.note] = None
    for corpus, own in read.items():
        record_listing(access, corpus, own)
    return Quotations([replace(table, rows=tuple(_quoted(table, notes))) for table in stored.quoting_tables], pairs)


def _placed(table: Table, comparison: inputs.Comparison, own: Side, real: Side) -> Iterator[tuple[Cell, ...]]:
    if table.name == _IDENTIFIERS:
        for text, *counts, diagnosis in table.rows:
            row = next(row for row in own.rows if str(text) in row.note.text)
            start = row.note.text.index(str(text))
            yield f"{row.key} {start} {start + len(str(text))}", *counts, "yes" if diagnosis else "no"
        return
    wanted, found = {row[0] for row in table.rows}, dict[Cell, str]()
    # The real notes first, so that a patient's own word goes with their notes.
    for side, sample in ((real, comparison.matched.real), (own, comparison.matched.synthetic)):
        for note in sample.notes:
            for match in WORD.finditer(note.text) if len(found) < len(wanted) else ():
                if (word := match[0].casefold()) in wanted:
                    found.setdefault(word, f"{side.keys[note.id]} {match.start()} {match.end()}")
    yield from ((found[word], *rest) for word, *rest in table.rows if word in found)


def _place(cell: Cell) -> Place:
    note, start, end = str(cell).split()
    return Place(note, int(start), int(end))


def _quoted(table: Table, notes: Mapping[str, Note]) -> Iterator[tuple[Cell, ...]]:
    for first, *rest in table.rows:
        if note := notes.get((place := _place(first)).note):
            text = note.text[place.start : place.end]
            yield text if table.name == _IDENTIFIERS else text.casefold(), *rest


def _shown(pairs: Sequence[Pair], notes: Mapping[str, Note]) -> Iterator[ShownPair]:
    def passage(place: Place) -> Passage:
        whole = notes[place.note].text
        before, text, after = place.excerpt(whole)
        before, after = "…" * (place.start > len(before)) + before, after + "…" * (place.end + len(after) < len(whole))
        if len(text) > _LONGEST:
            text, after = f"{text[:_LONGEST]}…", ""
        return Passage(notes[place.note], place.start, place.end, before, text, after)

    for pair in pairs:
        if all(place.note in notes for place in (pair.synthetic, pair.real) if place):
            yield ShownPair(
                pair.kind, pair.sentence, passage(pair.synthetic), passage(pair.real) if pair.real else None
            )
