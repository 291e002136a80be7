"""The `terms` engine: a note is a list of terms drawn from its label's noisy histogram."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from apps.base.core.progress import Progress
from apps.ml.memory import require_memory
from apps.synthesis.core.accounting import Mechanism, whole_noise
from apps.synthesis.core.cohort import Census, Cohort, Labels
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.protocol import Cost
from apps.synthesis.core.terms import histogram
from apps.synthesis.core.terms.drawing import Terms
from apps.synthesis.core.workspace import Workspace

VERSION = 1
NOTHING_LEARNT = "(no terms)"
_PATIENTS_PER_NOISE = 40


def cost(plan: Plan, census: Census) -> Cost:
    least = _PATIENTS_PER_NOISE * whole_noise(plan.epsilon, plan.delta) * (len(plan.label_values) or 1)
    characters = census.characters + census.public_characters
    return Cost(2 + characters / 3e6, 2e-4, (300 << 20) + 2 * characters, int(float(f"{least:.2g}")))


def check(plan: Plan, census: Census) -> None:
    require_memory(cost(plan, census).memory_bytes, None, "counting terms", "use fewer notes")


def shares(plan: Plan, patients: int) -> dict[Mechanism, float]:
    return histogram.shares(plan)


def train(plan: Plan, cohort: Cohort, work: Workspace, progress: Progress) -> dict[str, Part]:
    return {"terms": histogram.learn(plan, cohort, work, progress)}


def read(plan: Plan, parts: Mapping[str, Part]) -> "TermWriter":
    return TermWriter(Terms(parts["terms"]))


@dataclass(frozen=True, slots=True)
class TermWriter:
    terms: Terms

    def write(self, labels: Sequence[Labels], settings: Mapping[str, Any], rng: np.random.Generator) -> Iterator[str]:
        for own in labels:
            yield " ".join(self.terms.draw(own, settings["note_terms"], rng)) or NOTHING_LEARNT
