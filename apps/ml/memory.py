"""Memory during training: reusing it, and telling of its running out in words that a user can act on."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from apps.base.core.errors import ClinSynthError

if TYPE_CHECKING:
    import torch

_CGROUP = Path("/sys/fs/cgroup")
# torch raises RuntimeError, or on a GPU a subclass of it, and tells the cause only in the text.
_SIGNS = ("out of memory", "can't allocate memory", "cannot allocate memory", "not enough memory", "bad_alloc")
_MOST_KEPT_FREE, _LARGEST_BLOCK_ON_HEAP = -1, -3  # M_TRIM_THRESHOLD and M_MMAP_THRESHOLD.


class OutOfMemoryError(ClinSynthError):
    """The machine or its GPU had too little memory."""


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError | OSError) and any(sign in str(error).lower() for sign in _SIGNS)
    )


@contextmanager
def memory_explained(work: str, advice: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError, OSError) as error:
        if not is_out_of_memory(error):
            raise
        memory = "GPU memory" if any(name in str(error) for name in ("CUDA", "HIP", "MPS")) else "memory"
        raise OutOfMemoryError(f"{work} ran out of {memory}; {advice}") from None


def free_memory(device: "torch.device | None" = None) -> int:
    """In bytes, on a GPU or else in the machine, within any container's limit."""
    if device is not None and device.type == "cuda":
        import torch

        return torch.cuda.mem_get_info(device)[0]
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, KeyError, ValueError):  # With no limit the file is missing, or says "max".
        used = dict(line.split() for line in (_CGROUP / "memory.stat").read_text(encoding="utf-8").splitlines())
        free = min(free, int((_CGROUP / "memory.max").read_text(encoding="utf-8")) - int(used["anon"]))
    return free


def require_memory(needed: int, device: "torch.device | None", work: str, advice: str) -> None:
    """Refuse beforehand, since Linux kills a process that runs out, and nobody is told why."""
    if needed > (free := free_memory(device)):
        memory = "GPU memory" if device is not None and device.type == "cuda" else "memory"
        raise OutOfMemoryError(
            f"too little {memory}: {work} needs about {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free; {advice}"
        )


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Each training step would otherwise fault in all its memory anew."""
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_LARGEST_BLOCK_ON_HEAP, 32 << 20)
        set_option(_MOST_KEPT_FREE, 1 << 30)
