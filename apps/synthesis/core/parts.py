"""One stored result of training: arrays and plain facts, in a safetensors file. Reading one runs no code."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from apps.base.core.errors import ClinSynthError, InputError
from apps.base.core.outputs import atomic_file

SUFFIX = ".safetensors"
NO_NUMBERS = "the generator's weights give no numbers; copy it again, or train another with a lower learning rate"
_MOST_PATIENTS = 1e12
_MOST_WEIGHT = 1e9


@dataclass(frozen=True, slots=True)
class Part:
    """`steps` is how many steps of its mechanism have gone into it."""

    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)
    steps: int = 1

    def counts(self, name: str, shape: tuple[int, ...], least: float = 0) -> NDArray[Any]:
        """Raises `ValueError` unless the array has this shape, and sums of patients could fill it."""
        array = self.arrays[name]
        if array.shape != shape or not ((least <= array) & (array.astype(float) < _MOST_PATIENTS)).all():
            raise ValueError(f"the array {name} holds no counts")
        return array

    def write(self, path: Path) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        write_durably(path, save(arrays, {"facts": json.dumps(self.facts), "steps": str(self.steps)}))

    @classmethod
    def read(cls, path: Path) -> "Part":
        try:
            with safe_open(path, framework="numpy") as file:
                header = file.metadata()
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                return cls(arrays, json.loads(header["facts"]), int(header["steps"]))
        except (SafetensorError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise InputError("is damaged", path) from error


def weights_in(arrays: Mapping[str, NDArray[Any]], name: str, shape: Sequence[int]) -> NDArray[Any]:
    """Checked when a network is built, since only that gives their names and shapes."""
    array = arrays.get(name)
    if array is None or array.shape != tuple(shape) or array.dtype.kind != "f":
        raise ClinSynthError("the generator's weights do not fit its settings; copy it again, or train another")
    if not (np.abs(array) < _MOST_WEIGHT).all():
        raise ClinSynthError(NO_NUMBERS)
    return array


def write_durably(path: Path, content: bytes) -> None:
    with atomic_file(path) as staged, staged.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
