"""What is compared, and the checks without which a figure would mislead."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from apps.comparison.core.options import FEWEST_NOTES, Options
from apps.comparison.core.results import NotComputableError
from apps.comparison.core.sampling import Matched, count_words, cut_alike, cut_like, sample
from apps.corpora.core.notes import Note
from apps.corpora.core.people import PatientRecord
from apps.corpora.core.schemes import DEFAULT_SCHEME, Scheme
from apps.synthesis.core.generator import Generator
from apps.taggers.core.protocol import Tagger


@dataclass(frozen=True, slots=True)
class Sides:
    """The notes that count. `holdout` is empty, or else large enough and apart from `real`.

    Where it is empty, `why_no_holdout` gives the reason.
    """

    real: list[Note]
    synthetic: list[Note]
    holdout: list[Note]
    notices: tuple[str, ...]
    why_no_holdout: str

    def require_holdout(self) -> None:
        if not self.holdout:
            raise NotComputableError(self.why_no_holdout)


@dataclass(frozen=True)
class Comparison:
    """`real` is what the generator learnt from, with gold spans if there are any, and `holdout` what it never saw.

    With no held-out notes there are no ceilings, and no figures that test on real notes. One object serves all the
    groups, which share its checks and samples.
    """

    real: Sequence[Note] = field(repr=False)
    synthetic: Sequence[Note] = field(repr=False)
    holdout: Sequence[Note] = field(default=(), repr=False)
    options: Options = field(default_factory=Options)
    scheme: Scheme = DEFAULT_SCHEME
    patients: Mapping[str, PatientRecord] = field(default_factory=dict, repr=False)
    tagger: Tagger | None = None  # By default, the rules.
    generator: Generator | None = None  # For the perplexity of real notes.

    @cached_property
    def sides(self) -> Sides:
        """Raises `NotComputableError` if the held-out notes are not held out."""
        real, synthetic, holdout = map(_with_text, (self.real, self.synthetic, self.holdout))
        notices = []
        if blank := len(self.real) + len(self.synthetic) + len(self.holdout) - len(real + synthetic + holdout):
            notices.append(f"Blank notes are left out: {blank:,}.")
        apart = _apart(holdout, real)
        if len(apart) < len(holdout):
            notices.append(f"Held-out notes left out for repeating a training note: {len(holdout) - len(apart):,}.")
        why_no_holdout = ""
        if len(apart) < FEWEST_NOTES:
            why_no_holdout = too_few(len(apart), "held-out")
            notices.append(f"There are no ceilings, since {why_no_holdout}.")
            apart = []
        if any(note.patient is None for note in (*real, *apart)):
            notices.append(
                "Some real notes have no patient, and each counts as its own. If they share patients, intervals are "
                "too narrow and an overlap with the held-out notes goes unseen."
            )
        return Sides(real, synthetic, apart, tuple(notices), why_no_holdout)

    @cached_property
    def matched(self) -> Matched:
        return self.matched_up_to(self.options.most_notes)

    @cached_property
    def baseline(self) -> list[Note]:
        """The held-out notes, cut to the synthetic notes' lengths: they show what coincidence alone would leak."""
        synthetic = self.sides.synthetic
        spaced = synthetic[:: max(len(synthetic) // self.options.most_notes, 1)]
        return cut_like(self.sides.holdout, [count_words(note.text) for note in spaced])

    def matched_up_to(self, most: int) -> Matched:
        """As many notes of each side, cut to the same lengths."""
        sides = {"real": self.sides.real, "synthetic": self.sides.synthetic}
        for name, notes in sides.items():
            require_notes(notes, name)
        if self.sides.holdout:
            sides["held-out"] = self.sides.holdout
        count = min(most, self.options.most_notes, *map(len, sides.values()))
        return cut_alike(*(sample(notes, count, f"{self.options.seed} {name}") for name, notes in sides.items()))


def require_notes(notes: Sequence[Note], which: str, fewest: int = FEWEST_NOTES) -> None:
    if len(notes) < fewest:
        raise NotComputableError(too_few(len(notes), which, fewest))


def too_few(count: int, which: str, fewest: int = FEWEST_NOTES) -> str:
    return f"there are too few {which} notes: {count:,}, and this takes at least {fewest}"


def _with_text(notes: Iterable[Note]) -> list[Note]:
    return [note for note in notes if note.text and not note.text.isspace()]


def _apart(holdout: list[Note], real: list[Note]) -> list[Note]:
    """A stub such as "See scanned document" may well be on both sides. A patient, or most of the texts, may not."""
    advice = "hold out whole patients, whom the generator never saw"
    if shared := ({note.patient for note in holdout} & {note.patient for note in real}) - {None}:
        raise NotComputableError(
            f"held-out patients overlap the training set, with {len(shared):,} in both; {advice}. "
            "If each set numbers its own patients, give them distinct ids"
        )
    texts, notes = {note.text for note in real}, {(note.id, note.text) for note in real}
    apart = [note for note in holdout if note.text not in texts]
    if 2 * len(apart) < len(holdout) or any((note.id, note.text) in notes for note in holdout):
        raise NotComputableError(
            f"held-out notes overlap the training set, with {len(holdout) - len(apart):,} in both; {advice}"
        )
    return apart
