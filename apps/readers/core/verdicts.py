"""What judges' answers show: whether they can tell, how they rate each side, and whether they agree."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apps.annotation.core.coefficients import krippendorff_alpha
from apps.readers.core.crossed import Estimate, crossed_mean, crossed_share, exact_share
from apps.stats.intervals import Floats
from apps.stats.resampling import bootstrap_sums, holm, percentile_interval

CHANCE, LEVEL = 0.5, 0.05
RATINGS = ("readability", "coherence")


class Answer(NamedTuple):
    called_real: bool
    confidence: int
    readability: int
    coherence: int


# One judge's answers to the real and the synthetic note of each pair, by the pair's number.
Sheet = Mapping[int, tuple[Answer, Answer]]


@dataclass(frozen=True, slots=True)
class Score:
    """One judge's. `p` is two-sided: someone who is always wrong can tell the notes apart too."""

    notes: int
    right: int
    accuracy: Estimate
    called_real: float
    p: float


@dataclass(frozen=True, slots=True)
class Rating:
    """`gap` is real less synthetic."""

    name: str
    real: float
    synthetic: float
    gap: Estimate


@dataclass(frozen=True, slots=True)
class Summary:
    """Of several judges on the same pairs. `agreement` is the share of pairs of judges who gave a note one verdict.

    `discerning` is how many of them differ from chance, each by their own test.
    """

    judges: int
    discerning: int
    pairs: int
    accuracy: Estimate
    real_called_real: Estimate
    synthetic_called_real: Estimate
    ratings: tuple[Rating, ...]
    agreement: float | None
    alpha: Estimate | None

    @property
    def notes(self) -> int:
        return 2 * self.pairs

    @property
    def shares(self) -> tuple[Estimate, ...]:
        return self.accuracy, self.synthetic_called_real, self.real_called_real


class Calibration(NamedTuple):
    confidence: int
    answers: int
    accuracy: float


def score(sheet: Sheet) -> Score | None:
    """The sign test, on the pairs whose two notes got different verdicts.

    If a judge cannot tell, either note of a pair could as well have been the real one. So this is exact whatever else
    they go by, such as length, or a liking for one answer.
    """
    from scipy.special import bdtr

    if not sheet:
        return None
    verdicts = Counter((real.called_real, synthetic.called_real) for real, synthetic in sheet.values())
    won, lost, notes = verdicts[True, False], verdicts[False, True], 2 * len(sheet)
    right, p = len(sheet) + won - lost, min(1.0, 2 * float(bdtr(min(won, lost), won + lost, CHANCE)))
    return Score(notes, right, exact_share(right / notes, notes), (won + lost + 2 * verdicts[True, True]) / notes, p)


def summarise(sheets: Sequence[Sheet], pairs: Sequence[int]) -> Summary | None:
    """Over those of the pairs that every judge answered."""
    shared = [pair for pair in pairs if all(pair in sheet for sheet in sheets)]
    if not sheets or not shared:
        return None
    table = np.array([[sheet[pair] for pair in shared] for sheet in sheets], dtype=np.float64)
    sides = {name: (table[:, :, 0, at], table[:, :, 1, at]) for at, name in enumerate(Answer._fields)}
    real, synthetic = sides["called_real"]
    ratings = (
        Rating(
            name, float(sides[name][0].mean()), float(sides[name][1].mean()), crossed_mean(np.subtract(*sides[name]))
        )
        for name in RATINGS
    )
    scores = (score({pair: sheet[pair] for pair in shared}) for sheet in sheets)
    return Summary(
        len(sheets),
        sum(p < LEVEL for p in holm([one.p for one in scores if one])),
        len(shared),
        crossed_share((real + 1 - synthetic) / 2, answers_in_a_score=2),
        crossed_share(real),
        crossed_share(synthetic),
        tuple(ratings),
        *_agreement(real.sum(axis=0), synthetic.sum(axis=0), len(sheets)),
    )


def _agreement(real: Floats, synthetic: Floats, judges: int) -> tuple[float | None, Estimate | None]:
    """From how many judges called each note real. The interval resamples pairs, and so is for these judges."""
    if judges < 2:
        return None, None
    patterns = [("real",) * votes + ("synthetic",) * (judges - votes) for votes in range(judges + 1)]
    counts = np.eye(judges + 1)[real.astype(int)] + np.eye(judges + 1)[synthetic.astype(int)]

    def alpha(notes: Floats) -> float | None:
        return krippendorff_alpha(
            {pattern: int(count) for pattern, count in zip(patterns, notes, strict=True) if count}
        )

    votes = np.concatenate([real, synthetic])
    alike = 1 - float((votes * (judges - votes)).mean()) * 2 / (judges * (judges - 1))
    if (value := alpha(counts.sum(axis=0))) is None:
        return alike, None
    drawn = np.array([alpha(notes) for notes in bootstrap_sums(counts)], dtype=np.float64)
    return alike, Estimate(value, *(percentile_interval(drawn) or ()))


def calibration(sheets: Sequence[Sheet]) -> list[Calibration]:
    answers = [
        (answer.confidence, answer.called_real == is_real)
        for sheet in sheets
        for both in sheet.values()
        for answer, is_real in zip(both, (True, False), strict=True)
    ]
    given, right = Counter(level for level, _ in answers), Counter(level for level, is_right in answers if is_right)
    return [Calibration(level, given[level], right[level] / given[level]) for level in sorted(given)]
