"""A key-value cache that is allocated once. Hugging Face's default copies itself whole for every token."""

from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer


class _Layer(DynamicLayer):
    def __init__(self, length: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._length = length
        self._stores: list[torch.Tensor] = []

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        start, states = self.get_seq_length(), (key_states, value_states)
        if not self._stores:
            self.lazy_initialization(key_states, value_states)
            self._stores = [each.new_empty(*each.shape[:2], self._length, each.shape[3]) for each in states]
        end = start + key_states.shape[2]
        for store, new in zip(self._stores, states, strict=True):
            store[:, :, start:end] = new
        return self._expose(end)

    def batch_select_indices(self, indices: torch.Tensor) -> None:
        self._stores = [store[indices] for store in self._stores]
        self._expose(self.get_seq_length())

    def _expose(self, end: int) -> tuple[torch.Tensor, torch.Tensor]:
        self.keys, self.values = self._stores[0][:, :, :end], self._stores[1][:, :, :end]
        return self.keys, self.values


def new_cache(layers: int, length: int) -> Cache:
    return Cache(layers=[_Layer(length) for _ in range(layers)])
