"""Tagging one patient's notes: the engine, the second pass over mentions, the defence and the recall dial."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from apps.base.core.loading import Load
from apps.corpora.core.kinds import Kind
from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord, StaffRecord
from apps.taggers.core.budget import FEWEST_PATIENTS, BudgetError, CurvePoint
from apps.taggers.core.defence.tagger import Defended
from apps.taggers.core.engines import ENGINES
from apps.taggers.core.findings import Findings, widen
from apps.taggers.core.mentions import add_mentions
from apps.taggers.core.protocol import Tagger
from apps.taggers.core.wordlists import english_lists


def tag_patient(
    tagger: Tagger,
    notes: Sequence[Note],
    *,
    max_leak_rate: float | None = None,
    known: PatientRecord | None = None,
    staff: Sequence[StaffRecord] = (),
    budget_kinds: Collection[Kind] | None = None,
) -> list[Note]:
    """The same notes with scored spans, in order and not overlapping, in place of any that they had.

    The budget covers `budget_kinds`, which for a release are those that its policy replaces, or else every kind.
    """
    threshold = 1.0 if max_leak_rate is None else budget_point(tagger, max_leak_rate, kinds=budget_kinds).threshold
    readings = read_patient(tagger, notes, known=known, staff=staff)
    if threshold < 1 and isinstance(tagger, Defended):
        readings = [tagger.defend(note.text, findings) for note, findings in zip(notes, readings, strict=True)]
    return [
        replace(note, spans=tuple(widen(note.text, findings, threshold)))
        for note, findings in zip(notes, readings, strict=True)
    ]


def read_patient(
    tagger: Tagger, notes: Sequence[Note], *, known: PatientRecord | None = None, staff: Sequence[StaffRecord] = ()
) -> list[Findings]:
    """All of the pipeline that does not depend on a budget."""
    texts = [note.text for note in notes]
    return add_mentions(tagger, texts, [tagger.find(text) for text in texts], known, staff)


def budget_point(tagger: Tagger, max_leak_rate: float, *, kinds: Collection[Kind] | None = None) -> CurvePoint:
    """The threshold for a leak budget, with what it cost out of fold. Raises `BudgetError` if there is none."""
    if not ENGINES[tagger.engine].trains:
        raise BudgetError(
            "the rule tagger cannot keep a leak budget, since its leaks were never measured on your notes; "
            "train a tagger on annotated notes, or leave the budget out"
        )
    if tagger.curve is None:
        raise BudgetError(
            "this tagger cannot keep a leak budget, since gold was too scarce to measure its leaks, or no folds were "
            f"asked for; train it with folds of 2 or more on annotated notes of at least {FEWEST_PATIENTS} patients"
        )
    return tagger.curve.for_kinds(kinds, tagger.scheme).point_for(max_leak_rate)


def uncertainty(tagger: Tagger, text: str) -> float:
    """About how many mistakes the tagger expects to make in a text. Annotating the highest teaches it most."""
    return tagger.find(text).uncertainty


@dataclass(frozen=True, slots=True)
class Tagging:
    """`tag_patient` with its settings, in a form that can be sent to a worker process."""

    tagger: Tagger
    max_leak_rate: float | None = None
    patients: Mapping[str, PatientRecord] = field(default_factory=dict)
    budget_kinds: frozenset[Kind] | None = None

    def __call__(self, notes: Sequence[Note]) -> list[Note]:
        known = self.record_of(notes[0]) if notes else None
        return tag_patient(
            self.tagger, notes, max_leak_rate=self.max_leak_rate, known=known, budget_kinds=self.budget_kinds
        )

    def lists(self) -> list[Load]:
        return english_lists() if (self.tagger.engine, self.tagger.language) == ("rules", "en") else []

    def record_of(self, note: Note) -> PatientRecord | None:
        # A note with no patient is its own patient, whom the table may list under the note's id.
        return self.patients.get(note.patient or note.id)
