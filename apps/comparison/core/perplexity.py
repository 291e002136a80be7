"""Perplexity both ways: of real notes under the generator, and of synthetic notes under a fixed reference model."""

from collections.abc import Sequence

import numpy as np

from apps.base.core.progress import Progress
from apps.comparison.core.estimates import of_sums
from apps.comparison.core.figures import Measure
from apps.comparison.core.inputs import Comparison
from apps.comparison.core.ngrams import Ints
from apps.comparison.core.results import Estimate, Figure, Result
from apps.comparison.core.sampling import cut, cut_alike, sample
from apps.synthesis.core.cohort import LabelError
from apps.synthesis.core.engines import ENGINES

_MOST_NOTES, _MOST_WORDS = 100, 150

REFERENCE = Measure(
    "reference_perplexity",
    "Perplexity of synthetic notes",
    "The reference model's perplexity on the synthetic notes is {}: far above real notes is garbled, far below is dull",
    "number",
    "nearer",
)
GENERATOR = Measure(
    "generator_perplexity",
    "Perplexity under the generator",
    "The generator's perplexity on held-out real notes is {}, where lower means that it knows such notes better",
    "number",
    "lower",
    "Its own training notes give {}",
)


def measure(comparison: Comparison, progress: Progress) -> Result:
    matched, model = comparison.matched_up_to(_MOST_NOTES), comparison.options.reference_model
    from apps.synthesis.core.language.writing import reference_losses  # It imports torch.

    sides = [side.cut_to([_MOST_WORDS]) for side in matched.samples[1:]]
    scores = [perplexity(reference_losses(model, side.texts, progress), side.patients) for side in sides]
    notice = f"{matched.notice} The models read about the first {_MOST_WORDS} words of each."
    return Result((REFERENCE.figure(*scores), _under_generator(comparison, progress)), notices=(notice,))


def perplexity(losses: Sequence[tuple[float, int]], patients: Ints) -> Estimate:
    """From each note's negative log-likelihood in nats, and its count of tokens."""
    return of_sums(losses, patients, lambda sums: np.exp(sums[..., 0] / np.maximum(sums[..., 1], 1)))


def _under_generator(comparison: Comparison, progress: Progress) -> Figure:
    """The notes do not depend on what the generator wrote, so generators with one tokenizer can be compared."""
    generator, sides, options = comparison.generator, comparison.sides, comparison.options
    if generator is None:
        return GENERATOR.missing("no generator was given with the synthetic notes")
    if not ENGINES[generator.plan.engine].is_readable:
        return GENERATOR.missing(f"the {generator.plan.engine} engine is no language model")
    if not sides.holdout:
        return GENERATOR.missing(sides.why_no_holdout)
    count = min(_MOST_NOTES, options.most_notes, len(sides.real), len(sides.holdout))
    drawn = (sample(notes, count, f"{options.seed} perplexity") for notes in (sides.holdout, sides.real))
    both = cut_alike(*([cut(note, _MOST_WORDS) for note in notes] for notes in drawn)).samples
    try:
        return GENERATOR.figure(*(perplexity(generator.losses(side.notes, progress), side.patients) for side in both))
    except LabelError:
        return GENERATOR.missing("some real notes have a label that the generator does not know")
