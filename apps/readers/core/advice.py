"""Whether a corpus has enough leaks to learn anything from readers, and what would give it enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from apps.readers.core.keys import Tally

# The fewest at which a reader who finds none is shown, with 95% confidence, to do worse than the published readers:
# 0 of 10 has an upper bound of 25.9%, and their mean recall was 26.8%.
ENOUGH_LEAKS = 10
_FEWEST_TO_TRAIN = 5


@dataclass(frozen=True, slots=True)
class Trial:
    """The chosen notes again, tagged after training on fewer."""

    training: int
    tallies: Mapping[str, Tally]

    @property
    def enough(self) -> list[str]:
        return [kind for kind, one in self.tallies.items() if is_enough(one)]


def is_enough(tally: Tally) -> bool:
    """Leaks must also be the fewer, or there is nothing for them to hide among."""
    return tally.separate_leaks >= ENOUGH_LEAKS and 2 * tally.leaks <= tally.instances


def lacking(tallies: Mapping[str, Tally]) -> list[str]:
    """The kinds that a weaker tagger might give enough leaks: there are enough identifiers, and few of them leak."""
    return [
        kind
        for kind, one in tallies.items()
        if one.separate_leaks < ENOUGH_LEAKS and one.identifiers >= 2 * ENOUGH_LEAKS
    ]


def smaller_sizes(training: int) -> list[int]:
    """Halves, so that trying them all costs about as much as one more candidate."""
    return [size for halvings in range(1, training.bit_length()) if (size := training >> halvings) >= _FEWEST_TO_TRAIN]


def recommended(tallies: Mapping[str, Tally], trials: Sequence[Trial]) -> Trial | None:
    """The least weakened tagger that gives enough leaks of the most kinds, if any does better than the full one."""
    best = max(trials, key=lambda trial: (len(trial.enough), trial.training), default=None)
    return best if best and len(best.enough) > sum(map(is_enough, tallies.values())) else None
