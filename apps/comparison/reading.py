"""A stored comparison's notes, as the measures take them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from uuid import UUID

from apps.base.core.progress import Progress, unwatched
from apps.base.models import in_batches
from apps.comparison.core import inputs
from apps.comparison.core.results import NotComputableError
from apps.comparison.freshness import Present
from apps.comparison.models import Candidate, Comparison
from apps.comparison.splitting import is_held_out
from apps.corpora.consent import willing
from apps.corpora.core.notes import Note, Span
from apps.corpora.models import Corpus
from apps.corpora.reading import spans_in
from apps.corpora.schemes import scheme_of


@dataclass(frozen=True, slots=True)
class Stored:
    """A note, with the primary keys of its row, its real patient and its source."""

    note: Note
    key: int
    patient: int
    source: int | None
    patient_uid: UUID


@dataclass(frozen=True)
class Side:
    rows: list[Stored]

    @cached_property
    def notes(self) -> list[Note]:
        return [row.note for row in self.rows]

    @cached_property
    def keys(self) -> dict[str, int]:
        return {row.note.id: row.key for row in self.rows}

    @cached_property
    def patients(self) -> set[int]:
        return {row.patient for row in self.rows}

    def where(self, keep: Callable[[Stored], bool]) -> "Side":
        return Side(list(filter(keep, self.rows)))

    def by_real_patient(self) -> list[Note]:
        return [replace(row.note, patient=str(row.patient_uid)) for row in self.rows]


@dataclass(frozen=True, slots=True)
class Entrant:
    """A candidate's notes, and the real notes that they were made from, which are what they could leak."""

    own: Side
    made_from: Side
    notices: tuple[str, ...]


class Reading:
    def __init__(self, comparison: Comparison, present: Present, progress: Progress = unwatched) -> None:
        self._comparison, self._present, self._progress = comparison, present, progress
        self._originals: dict[UUID, Side] = {}

    @cached_property
    def holdout(self) -> Side:
        if self._comparison.holdout_id:
            return self._original(self._comparison.holdout_id)
        share = self._comparison.held_out_share
        return self._original(self._comparison.real_id).where(lambda row: is_held_out(row.patient_uid, share))

    @cached_property
    def real(self) -> Side:
        whole = self._original(self._comparison.real_id)
        return whole if self._comparison.holdout_id else self._apart(whole)

    def against(self, real: Side, own: Side) -> inputs.Comparison:
        options, scheme = self._comparison.options, scheme_of(self._present.project)
        return inputs.Comparison(real.notes, own.notes, self.holdout.notes, options, scheme)

    def with_all_gold(self, candidate: Candidate, made_from: Side) -> list[Note]:
        """Each with the spans of the most trusted layer that saw it: gold for training and for tests lie apart."""
        originals, spans = self._present.originals_behind(candidate), dict[int, tuple[Span, ...]]()
        for layer in self._present.layers:
            if layer.corpus_id == originals:
                spans.update((entry.note_id, entry.spans) for entry in layer.entries.iterator())
        return [replace(row.note, spans=spans.get(row.key)) for row in made_from.rows]

    def entrant(self, candidate: Candidate) -> Entrant:
        """Raises `NotComputableError` if the held-out notes are not held out from it."""
        whole = self._originals.get(candidate.corpus_id) or self._read(candidate.corpus_id)
        if candidate.generator:
            learnt = self._learnt_by(candidate)
            gone = candidate.generator.note_count - len(learnt.rows)
            unchecked = (
                f"Training notes that are not compared, since their patients have opted out or been erased: {gone:,}."
            )
            return Entrant(whole, learnt, (unchecked,) if gone > 0 else ())
        own, made_from = self._apart(whole), self.real
        if whole.rows and not own.rows:
            raise NotComputableError(
                "held-out patients overlap this corpus: all of its notes are theirs; hold out other patients"
            )
        if candidate.corpus.origin == Corpus.Origin.RELEASED:
            sources = {row.source for row in own.rows}
            made_from = self._original(self._present.originals_behind(candidate)).where(lambda row: row.key in sources)
        left_out = len(whole.rows) - len(own.rows)
        notices = (f"Its notes of held-out patients are left out of every measure: {left_out:,}.",) if left_out else ()
        return Entrant(own, made_from, notices)

    def _learnt_by(self, candidate: Candidate) -> Side:
        """The originals, also where it learnt from their release."""
        assert candidate.generator is not None
        keys = {source or key for key, source in candidate.generator.training_notes().values_list("id", "source")}
        learnt = self._original(self._present.originals_behind(candidate)).where(lambda row: row.key in keys)
        if shared := len(learnt.patients & self.holdout.patients):
            raise NotComputableError(
                f"held-out patients overlap the training set: its generator learnt from {shared:,} of the "
                f"{len(self.holdout.patients):,}; hold out patients whom it never saw, or launch a sweep, which does"
            )
        self.against(learnt, Side([])).sides  # noqa: B018  It refuses the same notes under other patient ids.
        return learnt

    def _apart(self, side: Side) -> Side:
        return side.where(lambda row: row.patient not in self.holdout.patients)

    def _original(self, corpus_id: UUID) -> Side:
        if corpus_id not in self._originals:
            self._originals[corpus_id] = self._read(corpus_id)
        return self._originals[corpus_id]

    def _read(self, corpus_id: UUID) -> Side:
        corpus, rows = self._present.corpora[corpus_id], list[Stored]()
        notes = willing(corpus.notes.defer("folded").select_related("patient"))
        for batch in in_batches(notes, by=corpus.note_order):
            self._progress("Reading the notes", len(rows), corpus.note_count)
            spans = spans_in(self._present.gold.get(corpus_id), batch)
            rows += [
                Stored(row.as_core(spans.get(row.id)), row.id, row.patient_id, row.source_id, row.patient.uid)
                for row in batch
            ]
        return Side(rows)
