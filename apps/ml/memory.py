"""Memory during training: reusing it, and telling of its running out in words that a user can act on."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from apps.base.core.errors import ClinSynthError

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


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Each training step would otherwise fault in all its memory anew."""
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_LARGEST_BLOCK_ON_HEAP, 32 << 20)
        set_option(_MOST_KEPT_FREE, 1 << 30)
