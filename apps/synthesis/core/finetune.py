"""The `finetune` engine: a causal language model, tuned on the notes by DP-SGD and conditioned on the label."""

from collections.abc import Mapping

from apps.base.core.progress import Progress
from apps.base.core.shapes import require_shape
from apps.synthesis.core.accounting import Mechanism, whole_noise
from apps.synthesis.core.cohort import Census, Cohort
from apps.synthesis.core.language import costs, schedule
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.prompts import LabelPrompts
from apps.synthesis.core.protocol import LIBRARY_BYTES, Cost, Writer
from apps.synthesis.core.workspace import Workspace

VERSION = 1


def cost(plan: Plan, census: Census) -> Cost:
    shape = costs.guess_shape(plan.settings["base_model"])
    return Cost(
        costs.LOADING_SECONDS + costs.tuning_seconds(plan, census, shape),
        costs.writing_seconds(shape, plan.settings["note_tokens"]),
        LIBRARY_BYTES + costs.memory_bytes(plan, shape, is_tuned=True),
        schedule.least_patients(plan, whole_noise(plan.epsilon, plan.delta)),
    )


def check(plan: Plan, census: Census) -> None:
    from apps.synthesis.core.language.models import check_model

    check_model(plan, is_tuned=True)


def shares(plan: Plan, patients: int) -> dict[Mechanism, float]:
    return {schedule.tuning_mechanism(plan, patients): 1.0}


def train(plan: Plan, cohort: Cohort, work: Workspace, progress: Progress) -> dict[str, Part]:
    from apps.synthesis.core.language.models import load_language_model
    from apps.synthesis.core.language.tuning import tune

    progress("Loading the model")
    model = load_language_model(plan.settings["base_model"])
    return {"adapters": tune(model, LabelPrompts(plan), plan, cohort, work, progress)}


def check_parts(plan: Plan, parts: Mapping[str, Part]) -> None:
    require_shape(parts["adapters"].facts["fingerprint"], str)
    if not parts["adapters"].arrays:
        raise ValueError("nothing is tuned")


def read(plan: Plan, parts: Mapping[str, Part]) -> Writer:
    from apps.synthesis.core.language.writing import ModelWriter

    return ModelWriter(plan, parts["adapters"], LabelPrompts(plan))
