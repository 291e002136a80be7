"""From the classifiers' chances to the chance of naming a patient, with k chosen on other patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.attacks.core.linkage import groups
from apps.attacks.core.linkage.design import Split
from apps.attacks.core.linkage.inference import Attribute
from apps.attacks.core.linkage.population import Integers, Population
from apps.attacks.core.rates import Rate
from apps.base.core.progress import Progress
from apps.stats.intervals import Floats
from apps.stats.resampling import bootstrap_sums, paired_permutation_p, percentile_interval, quotient


@dataclass(frozen=True, slots=True, eq=False)
class Linked:
    """`hits` and `sizes` are each linked note's, under the combination that was `chosen` for its side."""

    totals: groups.Totals
    chosen: list[groups.Combination]
    hits: NDArray[np.bool_]
    sizes: Integers

    @property
    def chances(self) -> Floats:
        return groups.chance_of_naming(self.hits, self.sizes)


class Linker:
    """Links the held-out notes whose patients are in the population. `persons` has each note's row there, or -1."""

    def __init__(
        self, population: Population, attributes: Sequence[Attribute], split: Split, persons: Integers
    ) -> None:
        self._population, self._attributes, self._split = population, attributes, split
        self.notes = np.flatnonzero((split.sides >= 0) & (persons >= 0))
        self.persons, self._sides = persons[self.notes], split.sides[self.notes]
        self.tested = np.isin(self._sides, split.tested_sides)
        self.ks = groups.largest_ks([len(attribute.classes) for attribute in attributes])

    @property
    def can_link(self) -> bool:
        """k is chosen on one side and reported on the other, so each needs a patient."""
        return len(np.unique(self._sides)) == 2

    def link(self, chances: Sequence[NDArray[np.float32]], progress: Progress) -> Linked:
        ranked = []
        for column, (attribute, own, k) in enumerate(zip(self._attributes, chances, self.ks, strict=True)):
            code_of = self._population.codes_of(column, attribute.classes)
            ranked.append(code_of[np.argsort(-own[self.notes], axis=1, kind="stable")[:, :k]])
        guesses = groups.Guesses(ranked, self.persons)
        totals = groups.totals(self._population, guesses, self._sides, self.ks, progress)
        # Of combinations that tie, the last filters least, and so is the least likely to lose the patient.
        best = [totals.combination(own.size - 1 - int(own.ravel()[::-1].round(12).argmax())) for own in totals.chances]
        chosen = best[::-1] if self._split.is_cross_validated else [best[0]] * 2
        hits, sizes = np.zeros(len(self.notes), np.bool_), np.zeros(len(self.notes), np.int64)
        for side, combination in enumerate(chosen):
            notes = np.flatnonzero(self._sides == side)
            hits[notes], sizes[notes] = groups.groups_at(self._population, guesses.of(notes), combination)
        return Linked(totals, chosen, hits, sizes)

    def baseline(self, progress: Progress) -> Linked:
        """The attacker who reads nothing, and ranks each attribute's classes by how common they are."""
        chances = [np.zeros((len(one.truth), len(one.classes)), np.float32) for one in self._attributes]
        for fold, held_out in enumerate(self._split.held_out):
            for attribute, own in zip(self._attributes, chances, strict=True):
                own[held_out] = attribute.frequencies(self._split.training(fold, 1))
        return self.link(chances, progress)

    def chance(self, linked: Linked) -> Rate:
        counts = self._by_patient(linked)
        interval = percentile_interval(_mean(bootstrap_sums(counts)))
        return Rate(float(_mean(counts.sum(axis=0))), *(interval or ()))

    def p_value(self, attack: Linked, baseline: Linked) -> float | None:
        return paired_permutation_p(self._by_patient(attack), self._by_patient(baseline), _mean, resamples=1999)

    def combinations(self, attack: Linked, baseline: Linked) -> list[dict[str, Any]]:
        """The trade between group size and hit rate on the test notes, for every combination of k."""
        sides, totals = list(self._split.tested_sides), attack.totals
        columns = {
            "hit_rate": totals.hits,
            "group_size": totals.sizes,
            "chance": totals.chances,
            "baseline_hit_rate": baseline.totals.hits,
            "baseline_group_size": baseline.totals.sizes,
            "baseline_chance": baseline.totals.chances,
        }
        means = {name: (own[sides].sum(axis=0) / self.tested.sum()).ravel().tolist() for name, own in columns.items()}
        return [
            {"k": list(totals.combination(flat))} | {name: float(f"{own[flat]:.6g}") for name, own in means.items()}
            for flat in range(totals.hits[0].size)
        ]

    def _by_patient(self, linked: Linked) -> Floats:
        _, patients = np.unique(self.persons[self.tested], return_inverse=True)
        return np.column_stack([np.bincount(patients, linked.chances[self.tested]), np.bincount(patients)])


def _mean(sums: Floats) -> Floats:
    return quotient(sums[..., 0], sums[..., 1])
