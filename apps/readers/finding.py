"""A reader's search of their corpus, and their marks in context. Both read the released text alone."""

from dataclasses import dataclass

from apps.corpora.core.folding import fold, matches
from apps.readers.access import Desk
from apps.readers.core.marks import Mark, overlap
from apps.readers.services.reading import record_showing

LONGEST_QUERY = 200
NOTES_A_PAGE, HITS_A_NOTE = 25, 5

_CONTEXT = 60


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a note, with a little of what stands around it."""

    note: int
    start: int
    end: int
    before: str
    text: str
    after: str

    @classmethod
    def of(cls, note: int, text: str, start: int, end: int, context: int = _CONTEXT) -> "Passage":
        before = "…" * (start > context) + text[max(start - context, 0) : start]
        after = text[end : end + context] + "…" * (end + context < len(text))
        return cls(note, start, end, before, text[start:end], after)


@dataclass(frozen=True, slots=True)
class Found:
    """One note's hits. `marked` says which of them the reader has marked."""

    number: int
    patient: int
    count: int
    hits: list[Passage]
    marked: list[bool]


@dataclass(frozen=True, slots=True)
class Search:
    count: int
    notes: int
    patients: int
    results: list[Found]
    next_page: int | None


def search(desk: Desk, query: str, page: int = 1) -> Search:
    """Without regard to case, accents or line ends, in the shared order."""
    wanted = fold(query)
    rows = list(desk.notes().filter(folded__contains=wanted).values_list("id", "patient", "folded")) if wanted else []
    counts = {note: folded.count(wanted) for note, _, folded in rows}
    shown = list(counts)[(page - 1) * NOTES_A_PAGE : page * NOTES_A_PAGE]
    marks = {sheet.note_id: sheet.marks for sheet in desk.sheets().filter(note__in=shown)}
    results = []
    for note in desk.notes().filter(id__in=shown):
        hits = [Passage.of(note.number, note.text, *place) for place in matches(note.text, query, HITS_A_NOTE)]
        marked = [any(overlap(hit, mark) for mark in marks.get(note.id, ())) for hit in hits]
        results.append(Found(note.number, note.patient, counts[note.id], hits, marked))
    record_showing(desk, [found.number for found in results], searched=True)
    following = page + 1 if page * NOTES_A_PAGE < len(rows) else None
    return Search(sum(counts.values()), len(rows), len({patient for _, patient, _ in rows}), results, following)


@dataclass(frozen=True, slots=True)
class OwnMark:
    mark: Mark
    passage: Passage
    revision: int


def own_marks(desk: Desk) -> list[OwnMark]:
    sheets = {sheet.note_id: sheet for sheet in desk.sheets() if sheet.data}
    notes = list(desk.notes().filter(id__in=sheets))
    record_showing(desk, [note.number for note in notes])
    return [
        OwnMark(mark, Passage.of(note.number, note.text, mark.start, mark.end), sheets[note.id].revision)
        for note in notes
        for mark in sheets[note.id].marks
    ]
