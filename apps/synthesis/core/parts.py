"""One stored result of training: arrays and plain facts, in a safetensors file. Reading one runs no code."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from apps.base.core.errors import InputError
from apps.base.core.outputs import atomic_file

SUFFIX = ".safetensors"


@dataclass(frozen=True, slots=True)
class Part:
    """`steps` is how many steps of its mechanism have gone into it."""

    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)
    steps: int = 1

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
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError("is damaged", path) from error


def write_durably(path: Path, content: bytes) -> None:
    with atomic_file(path) as staged, staged.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
