"""One step of DP-SGD in which the unit is the patient, however many rows each has."""

import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import torch
from opacus import GradSampleModule
from opacus.optimizers import DPOptimizer

from apps.synthesis.core.language.adapters import Adapted
from apps.synthesis.core.language.chunks import Chunk, stacked
from apps.synthesis.core.language.costs import GPU_BATCHES, MICRO_BATCH_TOKENS
from apps.synthesis.core.language.losses import Rivals, loss_gradient
from apps.synthesis.core.noise import gaussian

Rows = Sequence[Chunk]

# A row with nothing to predict, whose gradient is zero.
_FILLER = Chunk((0,), ())


class PatientOptimizer(DPOptimizer):  # type: ignore[misc]
    """Opacus clips and sums. Here rows become patients first, and the noise is the operating system's."""

    def add_patients(self, owners: torch.Tensor) -> None:
        """Clip the micro-batch that has just been through `backward`. `owners` numbers each row's patient from 0."""
        patients = int(owners.max()) + 1
        is_finite = torch.ones(patients, dtype=torch.bool, device=owners.device)
        for weight in self.params:
            rows = weight.grad_sample
            weight.grad_sample = rows.new_zeros(patients, *rows.shape[1:]).index_add_(0, owners, rows)
            is_finite &= weight.grad_sample.flatten(1).isfinite().all(dim=1)
        for weight in self.params:
            weight.grad_sample[~is_finite] = 0
        self.clip_and_accumulate()
        for weight in self.params:
            weight.grad_sample = weight.grad = None

    def clipped_sums(self) -> list[torch.Tensor]:
        return [torch.zeros_like(each) if each.summed_grad is None else each.summed_grad for each in self.params]

    def finish_step(self) -> None:
        """A step that drew nobody is noised like any other. The divisor is the expected batch, never the real one."""
        deviation = self.noise_multiplier * self.max_grad_norm if self.noise_multiplier else 0.0
        for weight, total in zip(self.params, self.clipped_sums(), strict=True):
            noise = torch.from_numpy(gaussian(tuple(weight.shape), deviation)).to(weight.device)
            weight.grad = ((total + noise) / self.expected_batch_size).float()
            weight.summed_grad = None
        self.original_optimizer.step()


class Descent:
    """A context, which takes Opacus's hooks off again. `clip_norm` may be infinite where there is no noise."""

    def __init__(
        self,
        adapted: Adapted,
        head: torch.Tensor,
        *,
        noise: float,
        clip_norm: float,
        expected_patients: float,
        chunk_tokens: int,
        softmax_tokens: int = 0,
    ) -> None:
        self._head, self._chunk_tokens, self._softmax_tokens = head, chunk_tokens, softmax_tokens
        self._module = GradSampleModule(adapted, loss_reduction="sum", strict=False)
        self.adam = torch.optim.Adam(adapted.groups(is_noised=noise > 0), betas=(0.8, 0.99))
        self.optimizer = PatientOptimizer(
            self.adam, noise_multiplier=noise, max_grad_norm=clip_norm, expected_batch_size=expected_patients
        )

    def __enter__(self) -> "Descent":
        return self

    def __exit__(self, *error: object) -> None:
        self._module.to_standard_module()

    def accumulate(self, patients: Sequence[Rows], pause: Callable[[], None] = lambda: None) -> None:
        """Add the patients' clipped gradients to the step's sum. `pause` is called between micro-batches."""
        rivals = Rivals.draw(self._head, self._softmax_tokens)
        most_tokens = MICRO_BATCH_TOKENS * (GPU_BATCHES if self._head.is_cuda else 1)
        is_coarse = self._head.dtype != torch.float32 and self.optimizer.noise_multiplier
        for batch, length in _of_fixed_shapes(patients, most_tokens) if is_coarse else _packed(patients, most_tokens):
            chunks = [chunk for rows in batch for chunk in rows]
            inputs, targets = stacked(chunks, self._head.device, length)
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Full backward hook")  # The lowest adapter's input needs no gradient.
                hidden = self._module(inputs, [chunk.labels for chunk in chunks])
                hidden.backward(loss_gradient(hidden, targets, self._head, rivals) / self._chunk_tokens)
            owners = [owner for owner, rows in enumerate(batch) for _ in rows]
            self.optimizer.add_patients(torch.tensor(owners, device=inputs.device))
            pause()

    def finish_step(self, learning_rate: float) -> None:
        for group in self.adam.param_groups:
            group["lr"] = learning_rate * group["pace"]
        self.optimizer.finish_step()


def _packed(patients: Sequence[Rows], most_tokens: int, least_length: int = 0) -> Iterator[tuple[list[Rows], int]]:
    """Micro-batches of whole patients, those of like length together, each with the length of its rows."""
    batch: list[Rows] = []
    for rows in sorted(filter(None, patients), key=_longest):
        if batch and (sum(map(len, batch)) + len(rows)) * max(_longest(rows), least_length) > most_tokens:
            yield batch, _longest(batch[-1])
            batch = []
        batch.append(rows)
    if batch:
        yield batch, _longest(batch[-1])


def _of_fixed_shapes(patients: Sequence[Rows], most_tokens: int) -> Iterator[tuple[list[Rows], int]]:
    """As `_packed`, but the shape that a patient is computed in depends on no other patient.

    Kernels round differently for different shapes, and in bfloat16 that would let one patient move another's gradient.
    """
    by_length: defaultdict[int, list[Rows]] = defaultdict(list)
    for rows in filter(None, patients):
        by_length[math.ceil(_longest(rows) / 8) * 8].append(rows)
    for length, alike in by_length.items():
        room = most_tokens // length
        for batch, _ in _packed(alike, most_tokens, length):
            yield [*batch, *[[_FILLER]] * (room - sum(map(len, batch)))], length


def _longest(rows: Rows) -> int:
    return max(map(len, rows))
