"""Walking a corpus in bounded memory. These check nobody's rights: views go through `access` first."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from django.db.models import Count, Q, QuerySet

from apps.base.models import Row, in_batches
from apps.corpora.consent import willing
from apps.corpora.core import notes as core
from apps.corpora.models import Corpus, Layer, Note

PATIENTS_AT_ONCE = 100
NOTES_A_RANGE = 250

_PATIENTS_A_QUERY = 10_000


def spans_in(layer: Layer | None, notes: Sequence[Note]) -> dict[int, tuple[core.Span, ...]]:
    """By the note's primary key. Notes that the layer never saw are left out."""
    if layer is None:
        return {}
    return {entry.note_id: entry.spans for entry in layer.entries.filter(note__in=[note.id for note in notes])}


def notes_seen_by(layer: Layer) -> QuerySet[Note]:
    """Without those of patients who have opted out."""
    return willing(layer.corpus.notes.filter(id__in=layer.entries.values("note")))


def read_corpus(corpus: Corpus, layer: Layer | None = None, notes: QuerySet[Note] | None = None) -> Iterator[core.Note]:
    """The corpus's notes (or those among `notes`) in its own order, with the layer's spans."""
    rows = (corpus.notes.all() if notes is None else notes).defer("folded")
    for batch in in_batches(rows, by=corpus.note_order):
        spans = spans_in(layer, batch)
        for note in batch:
            yield note.as_core(spans.get(note.id))


def by_patient(notes: QuerySet[Note]) -> Iterator[list[list[Note]]]:
    """Batches of patients, each a list of all of that patient's notes among `notes`."""
    patients = notes.order_by("patient_id").values_list("patient_id", flat=True).distinct()
    last = 0
    while ids := list(patients.filter(patient_id__gt=last)[:PATIENTS_AT_ONCE]):
        last = ids[-1]
        rows = notes.filter(patient_id__in=ids).defer("folded").order_by("patient_id", "id")
        yield [list(own) for _, own in groupby(rows, key=lambda note: note.patient_id)]


def patient_ranges(rows: QuerySet[Row], patient: str = "patient") -> Iterator[tuple[int, int, int]]:
    """Whole patients, a few hundred rows at a time: the first patient's key, the last one's, and their rows' number."""
    sizes = rows.order_by(patient).values(patient).annotate(size=Count("*")).values_list(patient, "size")
    first = last = size = 0
    while some := list(sizes.filter(**{f"{patient}__gt": last})[:_PATIENTS_A_QUERY]):
        for last, own in some:
            first, size = first or last, size + own
            if size >= NOTES_A_RANGE:
                yield first, last, size
                first = size = 0
    if size:
        yield first, last, size


def in_patient_order(rows: QuerySet[Row], patient: str = "patient") -> Iterator[list[Row]]:
    """For a release's rows: their own keys tell only which worker was quicker, except among one patient's."""
    for first, last, _ in patient_ranges(rows, patient):
        yield list(rows.filter(between(first, last, patient)).order_by(patient, "pk"))


def between(first: int, last: int, patient: str = "patient") -> Q:
    return Q(**{f"{patient}__gte": first, f"{patient}__lte": last})
