"""What training did to the likelihood of a note, which the attacks on a language model go by."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from apps.base.core.progress import Progress
from apps.corpora.core.notes import Note
from apps.stats.intervals import Floats
from apps.synthesis.core.engines import ENGINES
from apps.synthesis.core.generator import Generator
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan


def why_no_likelihoods(plan: Plan) -> str | None:
    """Why the generator's likelihoods, if it has any, say nothing of its training notes."""
    if not ENGINES[plan.engine].is_readable:
        return f"the {plan.engine} engine is no language model"
    if plan.settings.get("tuning_share") == 0:
        return "the language model is not tuned on the notes, so its likelihoods do not depend on them"
    return None


def gains(generator: Generator, notes: Sequence[Note], reference_model: str, progress: Progress) -> Floats:
    """How much likelier each note is under the generator than under a reference, in nats a character.

    That takes out how hard a note is for any model. The reference is the generator's own base model, with the same
    prompts. One that was trained from nothing has none, and gets `reference_model`. No note may be blank.
    """
    own = generator.losses(notes, progress)
    if adapters := generator.parts.get("adapters"):
        untuned = replace(generator, parts={**generator.parts, "adapters": Part(facts=adapters.facts)})
        reference = untuned.losses(notes, progress)
    else:
        from apps.synthesis.core.language.writing import reference_losses  # It imports torch.

        reference = reference_losses(reference_model, [note.text for note in notes], progress)
    return np.asarray((np.array(reference)[:, 0] - np.array(own)[:, 0]) / [len(note.text) for note in notes])
