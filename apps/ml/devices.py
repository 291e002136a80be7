"""Where torch computes, in what numbers and on how many threads, and what that means for forking."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch

_threads: int | None = None
_may_hold_gpu = False
_was_forked_with_torch = False


def choose_device() -> "torch.device":
    """A GPU if there is one (an empty CUDA_VISIBLE_DEVICES hides it), and otherwise the CPU."""
    global _may_hold_gpu
    import torch

    if _threads:
        torch.set_num_threads(_threads)
    if torch.cuda.is_available():
        _may_hold_gpu = True
        return torch.device("cuda")
    # Adam's averages decay into subnormal numbers, with which processors are slow.
    torch.set_flush_denormal(True)
    return torch.device("cpu")


def seems_to_have_gpu() -> bool:
    """A guess that does not import torch, for estimates."""
    return Path("/dev/nvidiactl").exists() and os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1")


def holds_gpu() -> bool:
    """Whether this process has started CUDA, which its forked children then cannot use."""
    return _may_hold_gpu


def limit_threads(count: int) -> None:
    """Give torch this many threads in this process, whether it has been imported yet or not."""
    global _threads
    _threads = 1 if _was_forked_with_torch else count
    if (torch := sys.modules.get("torch")) and torch.get_num_threads() != _threads:
        torch.set_num_threads(_threads)


@contextmanager
def threads_limited(count: int | None) -> Iterator[None]:
    """`limit_threads` for a while. `None` changes nothing."""
    global _threads
    torch = sys.modules.get("torch")
    before = _threads or (torch.get_num_threads() if torch else None)
    if count:
        limit_threads(count)
    try:
        yield
    finally:
        if count and before:
            limit_threads(before)
        elif count:
            _threads = None


def has_fast_bfloat16(device: "torch.device") -> bool:
    """Where the hardware has no instructions for bfloat16, it is emulated, and slower than float32."""
    import torch

    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(_processor_flags() & {"avx512_bf16", "amx_bf16"})


def tagging_precision(device: "torch.device", asked: str = "auto", *, measured_in: str | None = None) -> str:
    """float32, bfloat16 or int8. int8 is for a CPU, and is chosen only where its sums cannot overflow (VNNI).

    It also changes what a model finds, so it is not chosen for a model whose leaks were `measured_in` anything else.
    """
    if asked != "auto" and (asked != "int8" or device.type == "cpu"):
        return asked
    if has_fast_bfloat16(device):
        return "bfloat16"
    has_int8 = device.type == "cpu" and _processor_flags() & {"avx512_vnni", "avx_vnni"}
    return "int8" if has_int8 and measured_in in (None, "int8") else "float32"


@cache
def _processor_flags() -> frozenset[str]:
    with suppress(OSError):
        if line := re.search(r"(?m)^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8")):
            return frozenset(line[1].split())
    return frozenset()


def _after_fork() -> None:
    # torch's threads are not copied by a fork, and a child that waited for them would wait for ever.
    global _was_forked_with_torch
    if "torch" in sys.modules:
        _was_forked_with_torch = True
        limit_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
