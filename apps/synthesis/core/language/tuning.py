"""Tuning adapters: first on any public notes, then privately, with checkpoints."""

import math
import random
import time
from collections.abc import Sequence
from functools import partial

import torch

from apps.base.core.progress import Progress
from apps.ml.pretrained import ModelError
from apps.synthesis.core.cohort import Cohort, Record
from apps.synthesis.core.language.adapters import Adapted
from apps.synthesis.core.language.chunks import Chunker, Prompter
from apps.synthesis.core.language.descent import Descent
from apps.synthesis.core.language.models import LanguageModel
from apps.synthesis.core.language.schedule import PLAIN_BATCH, learning_rate
from apps.synthesis.core.noise import poisson_sample
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.workspace import Workspace

CHECKPOINT_SECONDS = 20.0
_MOMENTS = ("exp_avg", "exp_avg_sq")


def tune(
    model: LanguageModel, prompter: Prompter, plan: Plan, cohort: Cohort, work: Workspace, progress: Progress
) -> Part:
    """The last step's adapters: to choose a checkpoint by its loss would fall outside the guarantee."""
    adapted, chunker = Adapted(model, plan), Chunker(model, prompter, plan.settings["chunk_tokens"])
    facts = {"fingerprint": model.fingerprint}
    if stored := work.stored("adapters") or work.stored("public_adapters"):
        if stored.facts != facts:
            raise ModelError("the base model has changed since this run began; put the earlier one back")
        adapted.restore(stored.arrays)
    elif cohort.public_texts and plan.settings["public_chunks"]:
        _warm_up(adapted, chunker, plan, cohort.public_texts, progress)
        work.store_public("public_adapters", Part(adapted.arrays(), facts))
    if "adapters" in work.mechanisms:
        _tune_privately(adapted, chunker, plan, cohort, work, progress)
    return Part(adapted.arrays(), facts)


def _descent(adapted: Adapted, chunker: Chunker, plan: Plan, noise: float, expected_patients: float) -> Descent:
    return Descent(
        adapted,
        chunker.model.head,
        noise=noise,
        clip_norm=plan.settings["clip_norm"] if noise else math.inf,
        expected_patients=expected_patients,
        chunk_tokens=chunker.length,
        softmax_tokens=plan.settings["softmax_tokens"],
    )


def _warm_up(adapted: Adapted, chunker: Chunker, plan: Plan, texts: Sequence[str], progress: Progress) -> None:
    steps = math.ceil(plan.settings["public_chunks"] / PLAIN_BATCH)
    with _descent(adapted, chunker, plan, 0.0, PLAIN_BATCH) as descent:
        for step in range(steps):
            progress("Tuning on public notes", step, steps)
            descent.accumulate([chunker.draw([Record(text)], 1) for text in random.choices(texts, k=PLAIN_BATCH)])
            descent.finish_step(learning_rate(plan.settings["learning_rate"], step, steps))


def _tune_privately(
    adapted: Adapted, chunker: Chunker, plan: Plan, cohort: Cohort, work: Workspace, progress: Progress
) -> None:
    mechanism, stored, patients = work.mechanisms["adapters"], work.stored("adapters"), cohort.patients
    with _descent(adapted, chunker, plan, mechanism.noise, mechanism.rate * len(patients)) as descent:
        if stored:
            _restore_moments(descent, adapted, stored)
        saved_at = -math.inf
        for step in range(stored.steps if stored else 0, mechanism.steps):
            report = partial(progress, "Tuning", step, mechanism.steps)
            report()
            drawn = poisson_sample(len(patients), mechanism.rate)
            descent.accumulate([chunker.draw(patients[at], plan.settings["patient_chunks"]) for at in drawn], report)
            rate = learning_rate(plan.settings["learning_rate"], step, mechanism.steps, is_noised=plan.is_noised)
            descent.finish_step(rate)
            if step + 1 == mechanism.steps or time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                work.store("adapters", _checkpoint(descent, adapted, chunker.model, step + 1))
                saved_at = time.monotonic()


def _checkpoint(descent: Descent, adapted: Adapted, model: LanguageModel, steps: int) -> Part:
    """Adam's moments come from noised gradients alone, so they cost nothing more."""
    moments = {
        f"{moment}/{name}": descent.adam.state[weight][moment].cpu().numpy()
        for name, weight in adapted.tuned().items()
        for moment in _MOMENTS
    }
    return Part({**adapted.arrays(), **moments}, {"fingerprint": model.fingerprint}, steps)


def _restore_moments(descent: Descent, adapted: Adapted, stored: Part) -> None:
    for name, weight in adapted.tuned().items():
        moments = {each: torch.tensor(stored.arrays[f"{each}/{name}"], device=weight.device) for each in _MOMENTS}
        descent.adam.state[weight] = {"step": torch.tensor(float(stored.steps)), **moments}
