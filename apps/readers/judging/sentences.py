"""What the figures mean, in words."""

from collections.abc import Sequence

from apps.base.templatetags.figures import counted, percent
from apps.readers import exposure
from apps.readers.core.crossed import Estimate
from apps.readers.core.verdicts import CHANCE, Rating, Summary
from apps.readers.models import Reader

_FEW_JUDGES = 3


def interval(estimate: Estimate, *, places: int | None = None) -> str:
    """As percentages, or else to so many `places`."""
    if estimate.low is None or estimate.high is None:
        return "no interval"
    ends = (estimate.low, estimate.high)
    return " to ".join(percent(end, 0) if places is None else f"{end:.{places}f}" for end in ends)


def on_accuracy(summary: Summary) -> str:
    accuracy = summary.accuracy
    meaning = {
        1: "They can tell the synthetic notes from real ones.",
        -1: "That is worse than chance: the two sides differ, and the synthetic notes look the more real.",
        0: "That does not show that they can tell the notes apart, nor that they cannot: "
        f"as much as {percent(accuracy.high, 0)} fits these answers.",
    }
    if summary.discerning:  # A wide interval must not pass for good news where somebody can plainly tell.
        meaning[0] = f"That leaves open how others would do, but {summary.discerning:,} of these can tell them apart."
    return (
        f"{counted(summary.judges, 'judge')} gave the right verdict on {percent(accuracy.value, 0)} of "
        f"{counted(summary.notes, 'note')} (95% interval {interval(accuracy)}), where guessing gives 50%. "
        f"{meaning[accuracy.side_of(CHANCE)]}"
    )


def on_rating(rating: Rating) -> str:
    means = (
        f"{rating.name.capitalize()} is {rating.real:.1f} of 5 for real notes and {rating.synthetic:.1f} for "
        "synthetic ones"
    )
    if rating.gap.low is None:
        return f"{means}, with the same gap in every pair."
    meaning = {1: "real notes are rated higher", -1: "synthetic notes are rated higher", 0: "no difference is shown"}
    return f"{means}: {meaning[rating.gap.side_of(0)]} (real less synthetic: {interval(rating.gap, places=1)})."


def on_agreement(summary: Summary) -> str:
    if summary.agreement is None:
        return "Agreement needs two judges who have handed in."
    alike = f"Two judges gave a note the same verdict {percent(summary.agreement, 0)} of the time."
    if summary.alpha is None:
        return f"{alike} Every verdict was the same, so chance explains all of it."
    return (
        f"{alike} Krippendorff's alpha is {summary.alpha.value:.2f} ({interval(summary.alpha, places=2)}), where 0 is "
        "what chance gives and 1 is full agreement."
    )


def warnings(readers: Sequence[Reader], summary: Summary | None, pairs: int) -> list[str]:
    """`readers` are those who have answered anything."""
    found = [
        f"{reader.name} had sight of some of these notes {exposure.in_words(reader.seen)}, and may have known answers."
        for reader in readers
        if reader.seen and reader.finished
    ]
    if waiting := sum(not reader.finished for reader in readers):
        found.append(f"Left out of the summaries for not having handed in: {counted(waiting, 'judge')}.")
    if summary and summary.judges == 1:
        found.append("With one judge, the intervals are for that person, and say nothing of how others would do.")
    elif summary and summary.judges < _FEW_JUDGES:
        found.append("Two judges say little of how much judges differ, so the intervals are wide. Invite more.")
    if summary and summary.pairs < pairs:
        left_out = counted(pairs - summary.pairs, "pair")
        found.append(f"Left out of the summaries, since a patient opted out before all had judged it: {left_out}.")
    return found
