"""A torch module as the network under a CRF."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch

from apps.base.core.errors import ClinSynthError
from apps.ml.devices import choose_device, has_fast_bfloat16
from apps.taggers.core.learning.arrays import Arrays, Floats
from apps.taggers.core.learning.windows import Window

# Nearly all of a model's size is in its large matrices, which lose nothing that matters in half the bytes.
_LARGE = 100_000
_LARGEST_GRADIENT = 50.0


class TorchNetwork:
    """A subclass gives `forward`, and the rest of `chain_model.Network`. With no `parameter_groups` it cannot learn."""

    def __init__(self, module: torch.nn.Module, parameter_groups: Iterable[dict[str, Any]] | None = None) -> None:
        self.device = choose_device()
        self._module = module.to(self.device)
        self.mixed = has_fast_bfloat16(self.device)
        if parameter_groups is not None:
            self._optimiser = torch.optim.AdamW(parameter_groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
            self._rates = [group["lr"] for group in self._optimiser.param_groups]

    def forward(self, windows: Sequence[Window], vectors: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(np.asarray(values), device=self.device)

    def scores(self, windows: Sequence[Window], vectors: Floats, *, training: bool) -> Floats:
        if self._module.training != training:
            self._module.train(training)
        self._vectors = self.tensor(vectors).requires_grad_(training)
        mixed = torch.autocast(self.device.type, torch.bfloat16, enabled=training and self.mixed)
        with torch.set_grad_enabled(training), mixed:
            self._scores = self.forward(windows, self._vectors).float()
        return self._scores.detach().cpu().numpy()

    def learn(self, gradient: Floats, pace: float) -> Floats:
        torch.autograd.backward(self._scores, self.tensor(gradient))
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * pace
        # A batch's gradient can be a thousand times another's, and one such would silence Adam for many steps.
        torch.nn.utils.clip_grad_norm_(self._module.parameters(), _LARGEST_GRADIENT, foreach=True)
        self._optimiser.step()
        self._optimiser.zero_grad()
        assert self._vectors.grad is not None
        return self._vectors.grad.cpu().numpy()

    def arrays(self) -> Arrays:
        return arrays_of(self._module)


def arrays_of(module: torch.nn.Module) -> Arrays:
    def stored(tensor: torch.Tensor) -> torch.Tensor:
        halve = tensor.is_floating_point() and tensor.numel() > _LARGE
        return tensor.detach().to("cpu", torch.float16 if halve else tensor.dtype, copy=True).contiguous()

    return {f"network.{name}": stored(tensor).numpy() for name, tensor in module.state_dict().items()}


def restore(module: torch.nn.Module, arrays: Arrays) -> None:
    own = {name.removeprefix("network."): array for name, array in arrays.items() if name.startswith("network.")}
    try:
        module.load_state_dict({name: torch.from_numpy(array) for name, array in own.items()})
    except RuntimeError as error:
        raise ClinSynthError("the model's weights do not fit its network; copy it again, or retrain") from error
