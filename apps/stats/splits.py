"""Folds that keep related items together."""

import heapq
import random
from collections.abc import Hashable, Iterable


def linked_groups(keys: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """Group items, given as their keys, that share a key directly or through other items. Returns their positions."""
    parents: list[int] = []
    first_with: dict[Hashable, int] = {}

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for item, own_keys in enumerate(keys):
        parents.append(item)
        for key in own_keys:
            parents[root(item)] = root(first_with.setdefault(key, item))
    groups: dict[int, list[int]] = {}
    for item in range(len(parents)):
        groups.setdefault(root(item), []).append(item)
    return list(groups.values())


def grouped_folds(keys: Iterable[Iterable[Hashable]], folds: int, *, seed: int = 0) -> list[list[int]]:
    """Deal items into folds of about equal size, linked items together. Too few groups give fewer folds."""
    groups = linked_groups(keys)
    random.Random(seed).shuffle(groups)
    dealt: list[list[int]] = [[] for _ in range(min(folds, len(groups)))]
    sizes = [(0, fold) for fold in range(len(dealt))]
    for group in sorted(groups, key=len, reverse=True):
        size, fold = sizes[0]
        dealt[fold] += group
        heapq.heapreplace(sizes, (size + len(group), fold))
    return [sorted(fold) for fold in dealt]
