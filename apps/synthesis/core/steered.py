"""The `steered` engine: a language model, as it is or tuned, writes around terms from a noisy histogram."""

from collections.abc import Mapping

from apps.base.core.progress import Progress
from apps.base.core.shapes import require_shape
from apps.synthesis.core.accounting import Mechanism
from apps.synthesis.core.cohort import Census, Cohort
from apps.synthesis.core.language import costs, schedule
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.prompts import SteeredPrompts
from apps.synthesis.core.protocol import LIBRARY_BYTES, Cost, Writer
from apps.synthesis.core.terms import engine as terms
from apps.synthesis.core.terms.drawing import Terms
from apps.synthesis.core.workspace import Workspace

VERSION = 1


def cost(plan: Plan, census: Census) -> Cost:
    settings, counting = plan.settings, terms.cost(plan, census)
    shape, share = costs.guess_shape(settings["base_model"]), settings["tuning_share"]
    return Cost(
        counting.seconds + costs.LOADING_SECONDS + costs.tuning_seconds(plan, census, shape, is_on_notes=share > 0),
        costs.writing_seconds(shape, settings["note_tokens"] + 3 * settings["note_terms"] + 12),
        LIBRARY_BYTES + costs.memory_bytes(plan, shape, is_tuned=_is_tuned(plan, census)),
        int(float(f"{counting.least_patients / (1 - share) ** 0.5:.2g}")),
    )


def check(plan: Plan, census: Census) -> None:
    from apps.synthesis.core.language.models import check_model

    check_model(plan, is_tuned=_is_tuned(plan, census))
    terms.check(plan, census)


def shares(plan: Plan, patients: int) -> dict[Mechanism, float]:
    share = plan.settings["tuning_share"]
    found = {mechanism: own * (1 - share) for mechanism, own in terms.shares(plan, patients).items()}
    return {**found, schedule.tuning_mechanism(plan, patients): share} if share else found


def train(plan: Plan, cohort: Cohort, work: Workspace, progress: Progress) -> dict[str, Part]:
    from apps.synthesis.core.language.models import load_language_model

    # Even a model that is used as it is gets loaded now, so that a damaged one fails before anything is spent.
    progress("Loading the model")
    model = load_language_model(plan.settings["base_model"])
    adapters = Part(facts={"fingerprint": model.fingerprint})
    if _is_tuned(plan, cohort.census):
        from apps.synthesis.core.language.tuning import tune

        adapters = tune(model, SteeredPrompts(plan), plan, cohort, work, progress)
    return {"adapters": adapters, **terms.train(plan, cohort, work, progress)}


def check_parts(plan: Plan, parts: Mapping[str, Part]) -> None:
    require_shape(parts["adapters"].facts["fingerprint"], str)
    terms.check_parts(plan, parts)


def read(plan: Plan, parts: Mapping[str, Part]) -> Writer:
    from apps.synthesis.core.language.steering import SteeredWriter

    return SteeredWriter(plan, parts["adapters"], Terms(parts))


def _is_tuned(plan: Plan, census: Census) -> bool:
    return bool(plan.settings["tuning_share"] or (census.public_characters and plan.settings["public_chunks"]))
