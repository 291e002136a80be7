"""Which notes carry which label, and the sets of labels that classifiers are compared on."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from apps.comparison.core.inputs import Comparison
from apps.comparison.core.results import NotComputableError
from apps.corpora.core.notes import Note
from apps.synthesis.core.cohort import label_values

SIZES = (3, 5, 7)
# A label is rare unless so many patients, and such a share of the notes, have it on one of the real sides.
_FEWEST_PATIENTS, _LEAST_SHARE = 3, 0.01


@dataclass(frozen=True, slots=True)
class Labelling:
    """`values` are the labels that count, from the commonest in the training notes down."""

    field: str
    values: tuple[str, ...]

    @property
    def sets(self) -> list[tuple[str, ...]]:
        return [self.values[:size] for size in SIZES if size < len(self.values)] + [self.values]

    def label(self, note: Note, among: Collection[str]) -> str | None:
        """`None` unless the note has just one of them."""
        own = {value for value in values_of(note, self.field, self.values) if value in among}
        return own.pop() if len(own) == 1 else None


def values_of(note: Note, field: str, known: Collection[str] = ()) -> list[str]:
    return label_values(note.meta.get(field), dict.fromkeys(known, 0))[0]


def labelling_of(comparison: Comparison) -> Labelling:
    field, sides = comparison.options.label_field, comparison.sides
    if not field:
        raise NotComputableError("no label field was named, so there is nothing to classify")
    for name, notes in {"real": sides.real, "synthetic": sides.synthetic, "held-out": sides.holdout}.items():
        if not any(values_of(note, field) for note in notes):
            raise NotComputableError(f"the label {field} is missing from the {name} notes: none has a value for it")
    # A table's cell may hold several labels, which generated notes give one by one.
    known = {*comparison.options.label_values, *(value for note in sides.synthetic for value in values_of(note, field))}
    counts = Counter(value for note in sides.real for value in values_of(note, field, known))
    values = set(comparison.options.label_values) or (
        _common(sides.real, field, known) | _common(sides.holdout, field, known)
    )
    if len(values) < 2:
        raise NotComputableError(f"the label {field} has fewer than two values that {_FEWEST_PATIENTS} patients share")
    return Labelling(field, tuple(sorted(values, key=lambda value: (-counts[value], value))))


def one_sided(real: Sequence[Note], holdout: Sequence[Note], field: str) -> list[str]:
    """Labels that would count, and that one of the real sides lacks."""
    held = [{value for note in notes for value in values_of(note, field)} for notes in (real, holdout)]
    return sorted((_common(real, field, ()) | _common(holdout, field, ())) - (held[0] & held[1]))


def _common(notes: Sequence[Note], field: str, known: Collection[str]) -> set[str]:
    held = [(value, note.patient_key) for note in notes for value in values_of(note, field, known)]
    counts, patients = Counter(value for value, _ in held), Counter(value for value, _ in set(held))
    return {
        value for value in counts if patients[value] >= _FEWEST_PATIENTS and counts[value] >= _LEAST_SHARE * len(notes)
    }
