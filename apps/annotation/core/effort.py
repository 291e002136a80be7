"""How long annotating takes."""

from collections.abc import Sequence
from dataclasses import dataclass

ASSUMED_CHARACTERS_A_MINUTE = 1000
FEWEST_TIMED_NOTES = 5


@dataclass(frozen=True, slots=True)
class Estimate:
    notes: int
    annotations: int
    hours: float
    characters_a_minute: int
    timed_notes: int  # How many the pace was measured on. With none, it is assumed.


def estimate(notes: int, annotations: int, characters: float, timings: Sequence[tuple[int, float]]) -> Estimate:
    """`characters` is all that has to be read. `timings` are the lengths and active seconds of finished notes."""
    if len(timings) < FEWEST_TIMED_NOTES:
        pace, timings = float(ASSUMED_CHARACTERS_A_MINUTE), ()
    else:
        pace = max(1.0, 60 * sum(length for length, _ in timings) / sum(seconds for _, seconds in timings))
    return Estimate(notes, annotations, characters / pace / 60, round(pace), len(timings))


def minutes_a_note(seconds: Sequence[float]) -> float | None:
    """The mean over the notes that were timed. Work sent by a script may not be."""
    timed = [one for one in seconds if one]
    return sum(timed) / len(timed) / 60 if timed else None
