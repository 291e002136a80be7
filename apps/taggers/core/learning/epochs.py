"""The order of training: which windows an epoch takes, in what batches, and at what pace."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress
from apps.taggers.core.learning.arrays import Floats, Integers
from apps.taggers.core.learning.windows import Window, lengths_of

# Learns from a batch at a share of the full learning rate, and returns each window's loss.
Step = Callable[[Sequence[Window], float], Floats]

_FEWEST_BATCHES, _FEWEST_WINDOWS = 40, 400
_HARD_LOSS, _WARM_UP, _PROGRESS_UNITS = 0.3, 0.04, 1000


def run_epochs(
    step: Step,
    windows: Sequence[Window],
    *,
    epochs: int,
    batch_tokens: int,
    easy_share: float,
    generator: np.random.Generator,
    progress: Progress,
) -> Iterator[int]:
    """Train, and yield the number of each epoch as it ends.

    Most of a note teaches nothing new. So an epoch takes only `easy_share` of the easy windows: at first those with no
    span, and later those that the model last got right.
    """
    lengths = lengths_of(windows)
    hardness = np.array([float(bool(window.gold)) for window in windows])
    least_chance = max(easy_share, _FEWEST_WINDOWS / len(windows))
    batch_tokens = min(batch_tokens, int(lengths.sum()) // _FEWEST_BATCHES)
    for epoch in range(epochs):
        taken = np.flatnonzero(generator.random(len(windows)) < np.maximum(hardness, least_chance))
        batches = _batches(generator.permutation(taken), lengths, batch_tokens)
        for number, at in enumerate(generator.permutation(len(batches))):
            done = (epoch + (number + 0.5) / len(batches)) / epochs
            progress("Training", int(done * _PROGRESS_UNITS), _PROGRESS_UNITS)
            losses = step([windows[window] for window in batches[at]], min(done / _WARM_UP, 1 - done))
            if not np.isfinite(losses).all():
                raise ClinSynthError("training diverged; set a lower learning_rate")
            hardness[batches[at]] = losses / _HARD_LOSS
        yield epoch + 1


def _batches(taken: Integers, lengths: Integers, batch_tokens: int) -> list[list[int]]:
    """Windows of about one length go together, since padding costs as much as text."""
    batches: list[list[int]] = [[]]
    for window in sorted(taken.tolist(), key=lambda window: lengths[window] // 12):
        if batches[-1] and (len(batches[-1]) + 1) * lengths[window] > batch_tokens:
            batches.append([])
        batches[-1].append(window)
    return batches
