"""Did the generator copy? Every synthetic note is set against every training note, and so is every held-out one."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from apps.base.core.progress import Progress
from apps.comparison.core import estimates
from apps.comparison.core.excess import is_in_excess
from apps.comparison.core.figures import Measure, is_above, spread_table
from apps.comparison.core.inputs import Comparison, require_notes
from apps.comparison.core.neighbours import MOST_EXACT, nearest_neighbours
from apps.comparison.core.ngrams import WORD, Encoded, Ints, encode
from apps.comparison.core.results import Figure, Pair, Place, Result
from apps.comparison.core.runs import Runs, longest_runs
from apps.comparison.core.sampling import patient_numbers
from apps.corpora.core.notes import Note
from apps.stats.intervals import Floats

# A copy has a long run, or one that is most of the note, or nearly the same words in any order.
LONG_RUN, MOST_OF_NOTE, NEAR = 50, 0.8, 0.2
# Two people may well write the same note, if it is shorter than this.
SHORTEST_COPY = 8

_PAIRS = 10
_HELD_OUT = "Held-out notes, which the generator never saw, give {}"

COPIED = Measure(
    "copied", "Copied notes", "{} of the synthetic notes copy much of a training note", "share", "lower", _HELD_OUT
)
VERBATIM = Measure(
    "verbatim",
    "Whole notes copied",
    "{} of the synthetic notes are a training note word for word",
    "share",
    "lower",
    _HELD_OUT,
)
LONGEST_RUN = Measure(
    "longest_run",
    "Longest shared run",
    "The longest run that a synthetic note shares with a training note has {} words on average",
    "number",
    "lower",
    _HELD_OUT,
)
DISTANCE = Measure(
    "nearest_distance",
    "Distance to the nearest note",
    "A synthetic note is on average {} from its nearest training note, where 0 is the same words and 1 none of them",
    "score",
    "higher",
    _HELD_OUT,
)


def measure(comparison: Comparison, progress: Progress) -> Result:
    real, synthetic = comparison.sides.real, comparison.sides.synthetic
    require_notes(real, "real")
    require_notes(synthetic, "synthetic")
    holdout = comparison.baseline
    encoded = encode(_texts([*real, *synthetic, *holdout], progress))
    runs = longest_runs(encoded, np.unique([note.patient_key for note in real], return_inverse=True)[1], progress)
    nearest, distances = nearest_neighbours(encoded, runs.sources, progress)

    words = encoded.lengths[len(real) :]
    is_much = (runs.lengths >= np.minimum(LONG_RUN, MOST_OF_NOTE * words)) | (distances <= NEAR)
    names = ("Synthetic", "Held-out")[: 1 + bool(holdout)]
    patients = [patient_numbers(notes) for notes in (synthetic, holdout) if notes]

    def by_side(values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, [len(synthetic)])[: len(names)]

    def share_figure(measure: Measure, hits: estimates.Mask) -> Figure:
        sides = by_side(hits & (words >= SHORTEST_COPY))
        also = f"Such synthetic notes: {sides[0].sum():,} of {len(synthetic):,}."
        flagged = bool(sides[0].any()) if measure is VERBATIM else is_in_excess(*sides)
        return measure.figure(*map(estimates.share, sides, patients), also=also, flagged=flagged)

    lengths, apart = (list(map(estimates.mean, by_side(values), patients)) for values in (runs.lengths, distances))
    longest = f"The longest in any synthetic note has {runs.lengths[: len(synthetic)].max():,} words."
    figures = (
        share_figure(COPIED, is_much),
        share_figure(VERBATIM, _is_whole_copy(encoded, len(real))),
        LONGEST_RUN.figure(*lengths, also=longest, flagged=bool(holdout) and is_above(*lengths)),
        DISTANCE.figure(*apart, flagged=bool(holdout) and is_above(*reversed(apart))),
    )
    tables = (
        spread_table("runs", "Longest shared run, in words", dict(zip(names, by_side(runs.lengths), strict=True))),
        spread_table("distances", DISTANCE.title, dict(zip(names, by_side(distances), strict=True))),
    )
    notices = [f"All {len(synthetic):,} synthetic notes were checked against all {len(real):,} training notes."]
    if len(real) > MOST_EXACT:
        notices.append("Among so many notes the nearest is sought among likely ones, so a distance can be too large.")
    pairs = (*_run_pairs(synthetic, real, runs), *_neighbour_pairs(synthetic, real, nearest, distances))
    return Result(figures, tables, tuple(notices), pairs=pairs)


def _texts(notes: Sequence[Note], progress: Progress) -> Iterator[str]:
    for done, note in enumerate(notes):
        progress("Reading words", done, len(notes))
        yield note.text


def _is_whole_copy(encoded: Encoded, training: int) -> estimates.Mask:
    texts = np.split(encoded.numbers, encoded.starts[1:-1])
    known = {words.tobytes() for words in texts[:training]}
    return np.array([words.tobytes() in known for words in texts[training:]])


def _run_pairs(synthetic: Sequence[Note], real: Sequence[Note], runs: Runs) -> Iterator[Pair]:
    """A run that many patients share is a template, so its length counts for less."""
    weights = (runs.lengths / np.sqrt(np.maximum(runs.sharers, 1)))[: len(synthetic)]
    for at in np.argsort(-weights, kind="stable")[:_PAIRS]:
        if length := int(runs.lengths[at]):
            whose = "one patient's" if runs.sharers[at] == 1 else f"{runs.sharers[at]:,} patients'"
            yield Pair(
                "run",
                _place(synthetic[at], runs.starts[at], length),
                _place(real[runs.sources[at]], runs.source_starts[at], length),
                f"A run of {length:,} word{'s' * (length > 1)}, found in {whose} training notes.",
            )


def _neighbour_pairs(
    synthetic: Sequence[Note], real: Sequence[Note], nearest: Ints, distances: Floats
) -> Iterator[Pair]:
    for at in np.argsort(distances[: len(synthetic)], kind="stable")[:_PAIRS]:
        if distances[at] < 1:
            own, other = (Place(note.id, 0, len(note.text)) for note in (synthetic[at], real[nearest[at]]))
            yield Pair("neighbour", own, other, f"Nearest notes, at a distance of {distances[at]:.3f}.")


def _place(note: Note, first: int, length: int) -> Place:
    words = list(islice(WORD.finditer(note.text), int(first), int(first) + length))
    return Place(note.id, words[0].start(), words[-1].end())
