import multiprocessing

import pytest

from apps.ml import devices
from apps.ml.memory import OutOfMemoryError, memory_explained


@pytest.fixture
def torch():
    import torch

    return torch


@pytest.mark.parametrize(
    ("flags", "precision"), [("avx512_bf16 avx512_vnni", "bfloat16"), ("avx2 avx_vnni", "int8"), ("avx2", "float32")]
)
def test_precision_follows_the_processor_unless_it_is_set(torch, monkeypatch, flags, precision):
    monkeypatch.setattr(devices, "_processor_flags", lambda: frozenset(flags.split()))
    assert devices.tagging_precision(torch.device("cpu")) == precision
    assert devices.tagging_precision(torch.device("cpu"), "float32") == "float32"
    assert devices.tagging_precision(torch.device("cpu"), measured_in="bfloat16") != "int8"


def test_a_gpu_is_taken_and_remembered(torch, monkeypatch):
    monkeypatch.setattr(devices, "_may_hold_gpu", False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    device = devices.choose_device()
    assert (device.type, devices.holds_gpu(), devices.tagging_precision(device, "int8")) == ("cuda", True, "float32")


def multiply():
    import torch

    devices.limit_threads(2)
    return float((torch.ones(600, 600) + 1).matmul(torch.ones(600, 600))[0, 0])


def test_a_child_forked_after_torch_started_threads_does_not_hang(torch):
    with devices.threads_limited(2):
        multiply()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(multiply).get(timeout=30) == 1200


def test_running_out_of_memory_is_told_apart_from_other_faults(torch):
    with (
        pytest.raises(OutOfMemoryError, match=r"^work ran out of memory; use less$"),
        memory_explained("work", "use less"),
    ):
        torch.empty(1 << 58, dtype=torch.uint8)
    with pytest.raises(OutOfMemoryError, match="out of GPU memory"), memory_explained("work", "use less"):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
    with pytest.raises(RuntimeError, match="size"), memory_explained("work", "use less"):
        torch.ones(2) + torch.ones(3)
