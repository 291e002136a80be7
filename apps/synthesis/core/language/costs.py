"""Rough times and memory for a language model on this machine, worked out without loading anything."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from apps.ml.devices import seems_to_have_gpu
from apps.synthesis.core.cohort import Census
from apps.synthesis.core.engine_settings import TUNED_MODEL, WRITING_MODEL
from apps.synthesis.core.plans import Plan

MICRO_BATCH_TOKENS = 640
GPU_BATCHES = 4  # How many times larger batches are on a GPU.
LOADING_SECONDS = 15
# Sustained in float32, by one core with AVX2, and by a modest GPU.
_CORE_FLOPS, _GPU_FLOPS = 45e9, 5e12
_MOST_USEFUL_CORES = 16


@dataclass(frozen=True, slots=True)
class Shape:
    """`cache_width` is the width of one layer's keys, and `body` the count of weights in all the layers."""

    layers: int
    width: int
    cache_width: int
    body: int
    vocabulary: int

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Shape":
        if "n_embd" in config:
            layers, width = config["n_layer"], config["n_embd"]
            body = layers * width * (4 * width + 2 * (config.get("n_inner") or 4 * width))
            return cls(layers, width, width, body, config["vocab_size"])
        layers, width, heads = config["num_hidden_layers"], config["hidden_size"], config["num_attention_heads"]
        cache_width = width // heads * (config.get("num_key_value_heads") or heads)
        body = layers * width * (2 * width + 2 * cache_width + 3 * config["intermediate_size"])
        return cls(layers, width, cache_width, body, config["vocab_size"])

    @property
    def head(self) -> int:
        return self.width * self.vocabulary

    def tuned_layers(self, settings: Mapping[str, Any]) -> int:
        return int(min(settings["layers"] or self.layers, self.layers))


_KNOWN = {
    TUNED_MODEL: Shape(6, 768, 768, 42_467_328, 50_257),
    WRITING_MODEL: Shape(30, 576, 192, 106_168_320, 49_152),
}


def guess_shape(name: str) -> Shape:
    """From the model's folder or the download cache. Failing those, from a size in its name, such as 7B."""
    if name in _KNOWN:
        return _KNOWN[name]
    with suppress(OSError, KeyError, TypeError, ValueError, ZeroDivisionError):
        path = Path(name).expanduser() / "config.json"
        if not path.is_file():
            from huggingface_hub import try_to_load_from_cache

            path = Path(str(try_to_load_from_cache(name, "config.json")))
        return Shape.of(json.loads(path.read_bytes()))
    size = re.search(r"(?i)(\d{1,4}(?:\.\d+)?)([mb])(?![a-z])", name)
    body = int(float(size[1]) * (1e9 if size[2] in "bB" else 1e6)) if size else 100_000_000
    width = int((body / 12 / 24) ** 0.5)
    return Shape(24, width, width // 4, body, 50_000)


def tuning_seconds(plan: Plan, census: Census, shape: Shape, *, is_on_notes: bool = True) -> float:
    settings = plan.settings
    chunks = census.patients * settings["epochs"] * settings["patient_chunks"] if is_on_notes else 0
    tokens = chunks * (settings["chunk_tokens"] + 8)
    if census.public_characters:
        tokens += settings["public_chunks"] * (settings["chunk_tokens"] + 8)
    head = shape.width * min(settings["softmax_tokens"] or shape.vocabulary, shape.vocabulary)
    flops = 2 * shape.body * (1 + shape.tuned_layers(settings) / shape.layers) + 4 * head
    return float(tokens * flops / machine_flops())


def writing_seconds(shape: Shape, tokens: int) -> float:
    return 2 * (shape.body + shape.head) * tokens / machine_flops()


def memory_bytes(plan: Plan, shape: Shape, *, is_tuned: bool, weight_bytes: int = 4) -> int:
    """At the peak, beside the interpreter and its libraries."""
    settings = plan.settings
    weights = weight_bytes * (shape.body + 2 * shape.head)
    if not is_tuned:
        return weights
    micro_batch = MICRO_BATCH_TOKENS * (GPU_BATCHES if seems_to_have_gpu() else 1)
    tokens = max(micro_batch, settings["patient_chunks"] * settings["chunk_tokens"])
    layers = shape.tuned_layers(settings)
    gradients = 2 * 4 * (tokens // settings["chunk_tokens"] + 3) * layers * settings["rank"] * 20 * shape.width
    return int(weights + 4 * 40 * tokens * layers * shape.width + gradients + 4 * 512 * shape.vocabulary)


def machine_flops() -> float:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return _GPU_FLOPS if seems_to_have_gpu() else _CORE_FLOPS * min(cores, _MOST_USEFUL_CORES)
