"""The `terms` engine: a note is a list of terms drawn from its label's noisy histogram."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from apps.base.core.progress import Progress
from apps.ml.memory import require_memory
from apps.synthesis.core.accounting import Mechanism, whole_noise
from apps.synthesis.core.cohort import Census, Cohort, Labels
from apps.synthesis.core.labels import learn_labels
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.protocol import Cost
from apps.synthesis.core.terms import histogram, voting
from apps.synthesis.core.terms.bounding import rows_of
from apps.synthesis.core.terms.drawing import Terms, check_terms
from apps.synthesis.core.workspace import Workspace

VERSION = 1
NOTHING_LEARNT = "(no terms)"
_PUBLIC_WORDS = 300_000
# For each label. With fewer, a classifier lost more than a tenth of its accuracy on MTSamples.
_PATIENTS_PER_NOISE = 100


def cost(plan: Plan, census: Census) -> Cost:
    least = _PATIENTS_PER_NOISE * whole_noise(plan.epsilon, plan.delta) * rows_of(plan)
    characters = census.characters + census.public_characters
    cells = rows_of(plan) * _PUBLIC_WORDS
    memory = (250 << 20) + 32 * cells + 4 * characters
    return Cost(2 + characters / 3e6 + cells / 1.5e6, 1e-4, memory, int(float(f"{least:.2g}")))


def check(plan: Plan, census: Census) -> None:
    require_memory(cost(plan, census).memory_bytes, None, "counting terms", "use fewer notes")


def shares(plan: Plan, patients: int) -> dict[Mechanism, float]:
    vote = plan.settings["vote_share"]
    found = {mechanism: share * (1 - vote) for mechanism, share in histogram.shares(plan).items()}
    return {**found, voting.MECHANISM: vote} if vote else found


def train(plan: Plan, cohort: Cohort, work: Workspace, progress: Progress) -> dict[str, Part]:
    parts = {"terms": histogram.learn(plan, cohort, work, progress)}
    if plan.settings["vote_share"]:
        progress("Voting")
        known = {**parts, **learn_labels(plan, cohort, work)}
        parts["votes"] = work.once("votes", partial(voting.hold_vote, cohort.patients, known, plan))
    return parts


def check_parts(plan: Plan, parts: Mapping[str, Part]) -> None:
    check_terms(parts, max(len(plan.label_values), 1))


def read(plan: Plan, parts: Mapping[str, Part]) -> "TermWriter":
    return TermWriter(Terms(parts))


@dataclass(frozen=True, slots=True)
class TermWriter:
    terms: Terms

    def write(self, labels: Sequence[Labels], settings: Mapping[str, Any], rng: np.random.Generator) -> Iterator[str]:
        for own in labels:
            yield " ".join(self.terms.draw(own, settings["note_terms"], rng, repeats=True)) or NOTHING_LEARNT
