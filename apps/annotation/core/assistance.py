"""What suggestions do to annotators: the notes that had them against those that were kept without."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from apps.annotation.core.agreement import FEWEST_PATIENTS
from apps.annotation.core.effort import minutes_a_note
from apps.corpora.core.scores import ratio
from apps.stats.intervals import Floats, bootstrap_interval


@dataclass(frozen=True, slots=True)
class Pass:
    """One annotator's finished work on a note for which the tagger's spans are known, shown or not."""

    patient: int
    suggested: bool
    spans: int
    beyond_tagger: int  # Of those spans, how many the tagger would have leaked.
    seconds: float


@dataclass(frozen=True, slots=True)
class Arm:
    annotations: int
    spans: int
    beyond_tagger: int
    minutes_a_note: float | None

    @property
    def share_beyond_tagger(self) -> float | None:
        return ratio(self.beyond_tagger, self.spans)


@dataclass(frozen=True, slots=True)
class Effect:
    """The arms are drawn at random, so the tagger misses as much in each. If annotators add less of it where they had
    suggestions, they are overlooking what it overlooked.
    """

    with_suggestions: Arm
    without: Arm
    difference: float | None
    interval: tuple[float, float] | None

    @property
    def arms(self) -> tuple[Arm, Arm]:
        return self.with_suggestions, self.without

    @property
    def overlooking(self) -> bool:
        return self.interval is not None and self.interval[1] < 0


def effect(passes: Sequence[Pass]) -> Effect:
    shown, hidden = ([one for one in passes if one.suggested == wanted] for wanted in (True, False))
    patients: defaultdict[int, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for one in passes:
        column = 0 if one.suggested else 2
        patients[one.patient][column] += one.beyond_tagger
        patients[one.patient][column + 1] += one.spans
    enough = all(len({one.patient for one in arm}) >= FEWEST_PATIENTS for arm in (shown, hidden))
    arms = _arm(shown), _arm(hidden)
    return Effect(
        *arms,
        difference=_difference([count for arm in arms for count in (arm.beyond_tagger, arm.spans)]),
        interval=bootstrap_interval(list(patients.values()), _difference) if enough else None,
    )


def _difference(sums: Floats | Iterable[int]) -> float | None:
    added, spans, added_without, spans_without = map(float, sums)
    return added / spans - added_without / spans_without if spans and spans_without else None


def _arm(passes: Sequence[Pass]) -> Arm:
    return Arm(
        len(passes),
        sum(one.spans for one in passes),
        sum(one.beyond_tagger for one in passes),
        minutes_a_note([one.seconds for one in passes]),
    )
