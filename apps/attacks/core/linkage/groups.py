"""The group that is left when a population is filtered to each attribute's k likeliest classes, for every k at once.

People are never scanned for a note. They are counted once by their classes, each note looks up the counts of its own
likeliest classes, and running sums over those give every combination of k. So the time for a note does not grow with
the population.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from apps.attacks.core.linkage.population import UNKNOWN, Integers, Population
from apps.base.core.errors import ClinSynthError
from apps.base.core.progress import Progress, unwatched
from apps.stats.intervals import Floats

MOST_COMBINATIONS = 5000
_CELLS_AT_ONCE, _LARGEST_DENSE = 2_000_000, 8_000_000

# For each attribute, how many of its likeliest classes are kept. `None` keeps everybody.
Combination = tuple[int | None, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Guesses:
    """For each attribute, a row for each note with the classes' codes, likeliest first; and each note's own person."""

    ranked: Sequence[Integers]
    persons: Integers

    def __len__(self) -> int:
        return len(self.persons)

    def of(self, notes: Integers | slice) -> "Guesses":
        return Guesses([own[notes] for own in self.ranked], self.persons[notes])


@dataclass(frozen=True, slots=True, eq=False)
class Totals:
    """Sums over notes, with an axis for their side and then one for each attribute's k, of which the last is "any"."""

    notes: Integers
    hits: Floats
    sizes: Floats
    chances: Floats

    def combination(self, flat: int) -> Combination:
        shape = self.hits.shape[1:]
        places = np.unravel_index(flat, shape)
        return tuple(None if at == length - 1 else int(at) + 1 for at, length in zip(places, shape, strict=True))


def chance_of_naming(hits: NDArray[np.bool_], sizes: Integers) -> Floats:
    """An attacker who picks one of the group at random names the patient this often."""
    return np.asarray(hits / np.maximum(sizes, 1), dtype=np.float64)


def largest_ks(classes: Sequence[int], most: int = MOST_COMBINATIONS) -> list[int]:
    """Every k up to one less than the classes, as far as `most` combinations allow. The longest runs are cut first."""
    ks = [max(count - 1, 1) for count in classes]
    while math.prod(k + 1 for k in ks) > most and max(ks) > 1:
        ks[ks.index(max(ks))] -= 1
    return ks


def totals(
    population: Population, guesses: Guesses, sides: Integers, ks: Sequence[int], progress: Progress = unwatched
) -> Totals:
    """For every combination of k from 1 to `ks`, or any. `sides` is 0 or 1 for each note."""
    shape = (2, *(k + 1 for k in ks))
    found = Totals(np.bincount(sides, minlength=2), np.zeros(shape), np.zeros(shape), np.zeros(shape))
    choices = list(product((True, False), repeat=len(ks)))
    for done, filtering in enumerate(choices):
        used = [k if filters else None for k, filters in zip(ks, filtering, strict=True)]
        block = (slice(None), *(slice(k) if k else -1 for k in used))
        for notes, hits, sizes in _groups(population, guesses, used):
            progress("Linking to the population", done, len(choices))
            on_side = (sides[notes] == np.arange(2)[:, None]).astype(np.float64)
            for sums, values in zip(
                (found.hits, found.sizes, found.chances), (hits, sizes, chance_of_naming(hits, sizes)), strict=True
            ):
                sums[block] += np.tensordot(on_side, np.asarray(values, dtype=np.float64), 1)
    return found


def groups_at(population: Population, guesses: Guesses, combination: Combination) -> tuple[NDArray[np.bool_], Integers]:
    """Whether each note's group holds its patient, and the group's size."""
    hits, sizes = np.zeros(len(guesses), np.bool_), np.zeros(len(guesses), np.int64)
    for notes, own_hits, own_sizes in _groups(population, guesses, combination):
        hits[notes], sizes[notes] = (own.reshape(len(own), -1)[:, -1] for own in (own_hits, own_sizes))
    return hits, sizes


def exact_groups(population: Population, persons: Integers) -> Integers:
    """How many people fit all that is known of each of these, themselves included."""
    own, sizes = population.codes[persons].astype(np.int64), np.zeros(len(persons), np.int64)
    guesses = Guesses([own[:, [column]] for column in range(own.shape[1])], persons)
    patterns, which = np.unique(own != UNKNOWN, axis=0, return_inverse=True)
    for number, known in enumerate(patterns):
        alike = np.flatnonzero(which.ravel() == number)
        sizes[alike] = groups_at(population, guesses.of(alike), tuple(1 if one else None for one in known))[1]
    return sizes


def _groups(
    population: Population, guesses: Guesses, ks: Sequence[int | None]
) -> Iterator[tuple[slice, NDArray[np.bool_], Integers]]:
    """Batches of notes, with an axis for each attribute that filters: for each k up to its own, hits and sizes."""
    used = {column: k for column, k in enumerate(ks) if k}
    census = _Census(population, list(used))
    # A person whose value is missing cannot be ruled out, so they come before the likeliest class.
    lead = {column: int(UNKNOWN in population.codes[:, column]) for column in used}
    step = max(_CELLS_AT_ONCE // math.prod(k + lead[column] for column, k in used.items()), 1)
    for start in range(0, len(guesses), step):
        batch = guesses.of(notes := slice(start, start + step))
        keys, hits = np.zeros(len(batch), np.int64), np.ones(len(batch), np.bool_)
        for column, k in used.items():
            likeliest, own = batch.ranked[column][:, :k], population.codes[batch.persons, column][:, None]
            kept = np.pad(likeliest, ((0, 0), (lead[column], 0)), constant_values=UNKNOWN)
            holds = np.logical_or.accumulate(likeliest == own, axis=1) | (own == UNKNOWN)
            across = (len(batch), *[1] * (keys.ndim - 1), -1)
            keys = keys[..., None] * census.radix(column) + kept.reshape(across)
            hits = hits[..., None] & holds.reshape(across)
        sizes = census.counts(keys)
        for axis, column in enumerate(used, 1):
            sizes = sizes.cumsum(axis)[(slice(None),) * axis + (slice(lead[column], None),)]
        yield notes, hits, sizes


class _Census:
    """How many people have each combination of classes in some columns."""

    def __init__(self, population: Population, columns: Sequence[int]) -> None:
        self._population = population
        cells = math.prod(map(self.radix, columns))
        if cells >= 2**63:
            raise ClinSynthError(
                "the attributes have too many values between them; choose fewer, or group their values"
            )
        keys = np.zeros(len(population), np.int64)
        for column in columns:
            keys *= self.radix(column)
            keys += population.codes[:, column]
        self._keys: Integers | None = None
        if cells <= _LARGEST_DENSE:
            self._counts = np.bincount(keys, minlength=cells)
        else:
            self._keys, self._counts = np.unique(keys, return_counts=True)

    def radix(self, column: int) -> int:
        return len(self._population.classes[column]) + 2

    def counts(self, keys: Integers) -> Integers:
        if self._keys is None:
            return self._counts[keys]
        places = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._counts[places], 0)
