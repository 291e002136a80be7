"""How many patients an audit sample needs, and drawing them."""

import random
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from apps.oversight.core.audit_bounds import FIRST_CONFIDENCE, Frame, Sampled, patients_upper
from apps.stats.intervals import fay_feuer_upper

CAPS = (1, 2, 3, 5, 10, 20, 50)
# A sample is sized to reach its bound this often, if leaks are as common as was expected.
POWER = 0.8
_LEAKS_A_CLUSTER = 2
# A cap that reads more of each patient finds more, so it is worth this much more work.
_WORTH_OF_A_LARGER_CAP = 1.05


@dataclass(frozen=True, slots=True)
class Goal:
    """The upper bounds that are wanted, on patients with a leak and on the leak rate, and the values expected."""

    patients: float = 0.01
    leak_rate: float | None = None
    expected: float = 0
    expected_leak_rate: float = 0


@dataclass(frozen=True, slots=True)
class Design:
    """A new sample, and the bounds that it would give if leaks are as was expected."""

    cap: int
    patients: int
    notes: int
    patients_upper: float
    leak_rate_upper: float
    reaches: bool


@dataclass(frozen=True, slots=True)
class Designer:
    frame: Frame
    goal: Goal
    identifiers: float  # Of one patient, on average.
    confidence: float = FIRST_CONFIDENCE
    pooled: Sequence[Sampled] = ()  # Those of earlier samples that the new one joins.
    drawn: int = 0  # How many cannot be drawn again.

    @property
    def available(self) -> int:
        return self.frame.patients - self.drawn

    def with_size(self, cap: int, patients: int) -> Design:
        from scipy.special import bdtr, pdtr

        patients = min(patients, self.available)
        total, weight = patients + len(self.pooled), self.frame.mean(self.frame.weights(cap))
        finds = _likely_most(lambda count: bdtr(count, patients, self.goal.expected / weight), patients)
        scores = [one.score for one in self.pooled if one.score] + [weight] * finds
        whole = self.frame.mean({notes: notes <= cap for notes in self.frame.sizes})
        cleared = max(0.0, total * whole - len(scores))
        share = min(patients_upper(scores, total, self.frame, cap, self.confidence), 1 - cleared / self.frame.patients)
        cluster, likely = weight * _LEAKS_A_CLUSTER, self.goal.expected_leak_rate * patients * self.identifiers
        clusters = _likely_most(lambda count: pdtr(count, likely / cluster), ceil(2 * likely))
        leaks = [one.weight * one.leaks for one in self.pooled] + [cluster] * clusters
        is_census = total == self.frame.patients and cap >= max(self.frame.sizes)
        added = max([self.identifiers, *leaks])
        most = sum(leaks) if is_census else fay_feuer_upper(leaks, added, self.confidence)
        rate = min(1.0, most / (total * self.identifiers))
        reaches = share <= self.goal.patients and rate <= (self.goal.leak_rate or 1)
        return Design(cap, patients, ceil(round(patients * self.frame.notes_read(cap), 6)), share, rate, reaches)

    def smallest(self, cap: int) -> Design:
        """The fewest patients that reach the goal, or else all that are left."""
        sizes = range(1, self.available + 1)
        return self.with_size(cap, 1 + bisect_left(sizes, True, key=lambda size: self.with_size(cap, size).reaches))

    def options(self) -> list[Design]:
        most = max(self.frame.sizes)
        return [self.smallest(cap) for cap in [*(cap for cap in CAPS if cap < most), most]]


def _likely_most(chance_of_at_most: Callable[[int], float], limit: int) -> int:
    return bisect_left(range(limit), POWER, key=chance_of_at_most)


def best_of(options: Sequence[Design]) -> Design:
    """The least work that reaches the goal, or else the lowest bound."""
    if reaching := [one for one in options if one.reaches]:
        least = min(one.notes for one in reaching)
        return max((one for one in reaching if one.notes <= least * _WORTH_OF_A_LARGER_CAP), key=lambda one: one.cap)
    return min(options, key=lambda one: one.patients_upper)


def draw(notes: Mapping[int, Sequence[int]], size: int, cap: int, generator: random.Random) -> dict[int, list[int]]:
    """`size` of these patients, each as likely as any other, with up to `cap` of their notes at random."""
    return {
        patient: generator.sample(notes[patient], min(cap, len(notes[patient])))
        for patient in generator.sample(list(notes), size)
    }
