"""What an engine provides."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from apps.base.core.progress import Progress
from apps.synthesis.core.accounting import Mechanism
from apps.synthesis.core.cohort import Census, Cohort, Labels, Record
from apps.synthesis.core.parts import Part
from apps.synthesis.core.plans import Plan
from apps.synthesis.core.workspace import Workspace

# What torch and transformers take before any model is loaded.
LIBRARY_BYTES = 700 << 20


@dataclass(frozen=True, slots=True)
class Cost:
    """`least_patients` is about how many the plan needs before it gives anything useful."""

    seconds: float
    seconds_per_note: float
    memory_bytes: int
    least_patients: int


class Writer(Protocol):
    def write(self, labels: Sequence[Labels], settings: Mapping[str, Any], rng: np.random.Generator) -> Iterator[str]:
        """One text for each item of `labels`, in order. It may yield "" in between, to let the caller cancel."""


@runtime_checkable
class Scorer(Protocol):
    """A writer that is a language model."""

    def losses(self, records: Sequence[Record], progress: Progress) -> list[tuple[float, int]]:
        """Each text's negative log-likelihood in nats, and its count of tokens."""


class EngineModule(Protocol):
    VERSION: int

    def cost(self, plan: Plan, census: Census) -> Cost:
        """Answers at once: it imports no torch, and downloads nothing."""

    def check(self, plan: Plan, census: Census) -> None:
        """Raise now whatever would stop the training later, such as a missing model or too little memory."""

    def shares(self, plan: Plan, patients: int) -> dict[Mechanism, float]:
        """Every use that `train` makes of the notes, with its share of the budget. The noise is set by the caller."""

    def train(self, plan: Plan, cohort: Cohort, work: Workspace, progress: Progress) -> dict[str, Part]:
        """The generator's parts, by name. Whatever comes from the notes passes through `work` first."""

    def check_parts(self, plan: Plan, parts: Mapping[str, Part]) -> None:
        """Raises `KeyError`, `TypeError` or `ValueError` for stored parts that `read` cannot use. Imports no torch."""

    def read(self, plan: Plan, parts: Mapping[str, Part]) -> Writer: ...
