"""The `seqgan` engine: the older baseline, which starts from nothing and gives no guarantee of privacy."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass

from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress
from apps.base.core.shapes import require_shape
from apps.ml.memory import keep_freed_memory, require_memory
from apps.synthesis.core.accounting import Mechanism
from apps.synthesis.core.cohort import Census, Cohort
from apps.synthesis.core.language.costs import machine_flops
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.protocol import LIBRARY_BYTES, Cost, Writer
from apps.synthesis.core.workspace import Workspace

VERSION = 1
PART = "networks"

BATCH = 32
VOCABULARY_CHARACTERS = 20_000_000
JUDGED_WIDTH, FILTERS, FILTER_SIZES = 48, 32, (1, 2, 3, 4, 6, 8)

_STARTING_SECONDS = 6
# Small steps keep no more than a few cores busy, and no GPU.
_MOST_USEFUL_FLOPS = 200e9
# What a softmax and a draw take for each token of the vocabulary, in the arithmetic that would take as long.
_SOFTMAX_FLOPS = 250


@dataclass(frozen=True, slots=True)
class Schedule:
    """The steps of each stage."""

    likelihood: int
    discriminator: int
    rounds: int

    @classmethod
    def of(cls, plan: Plan, patients: int) -> "Schedule":
        settings = plan.settings
        discriminator = math.ceil(settings["discriminator_epochs"] * patients / BATCH) if settings["rounds"] else 0
        return cls(math.ceil(settings["epochs"] * patients / (BATCH // 2)), discriminator, settings["rounds"])


def cost(plan: Plan, census: Census) -> Cost:
    settings, schedule = plan.settings, Schedule.of(plan, census.patients)
    width, tokens, length = settings["width"], settings["vocabulary_size"], settings["sequence_tokens"]
    weights = width * (8 * width + tokens)
    writing, judging = 2 * weights + _SOFTMAX_FLOPS * tokens, 2 * JUDGED_WIDTH * FILTERS * sum(FILTER_SIZES)
    endings = range(length - settings["rollout_stride"], 0, -settings["rollout_stride"])
    rolling = settings["rollouts"] * (sum(endings) / length * writing + len(endings) * judging)
    discriminating = writing + 6 * judging
    each_round = 4 * writing + rolling + settings["discriminator_steps"] * discriminating
    each_token = (
        schedule.likelihood * 3 * writing + schedule.discriminator * discriminating + schedule.rounds * each_round
    )
    flops = min(machine_flops(), _MOST_USEFUL_FLOPS)
    vocabulary_seconds = min(census.characters, VOCABULARY_CHARACTERS) / 2e6
    activations = 4 * BATCH * length * (4 * tokens + 20 * width + settings["rollouts"] * 4 * JUDGED_WIDTH)
    return Cost(
        _STARTING_SECONDS + vocabulary_seconds + BATCH * length * each_token / flops,
        settings["note_tokens"] * writing / flops,
        LIBRARY_BYTES + 40 * weights + activations + 2 * census.characters,
        least_patients=0,
    )


def check(plan: Plan, census: Census) -> None:
    if census.public_characters:
        raise ClinSynthError(
            "the seqgan engine takes no public notes; it protects no note, so put them with the others"
        )
    needed = cost(plan, census).memory_bytes - LIBRARY_BYTES
    require_memory(needed, None, "training SeqGAN", "use shorter sequences, or a smaller vocabulary")


def shares(plan: Plan, patients: int) -> dict[Mechanism, float]:
    steps = sum(astuple(Schedule.of(plan, patients)))
    return {Mechanism(PART, "A vocabulary, an LSTM and a discriminator, learnt with no noise.", steps=steps): 1.0}


def train(plan: Plan, cohort: Cohort, work: Workspace, progress: Progress) -> dict[str, Part]:
    from apps.synthesis.core.seqgan.learning import learn

    keep_freed_memory()
    return {PART: learn(plan, cohort, work, progress)}


def check_parts(plan: Plan, parts: Mapping[str, Part]) -> None:
    require_shape(parts[PART].facts["vocabulary"], str)


def read(plan: Plan, parts: Mapping[str, Part]) -> Writer:
    from apps.synthesis.core.seqgan.writing import LstmWriter

    return LstmWriter(plan, parts[PART])
