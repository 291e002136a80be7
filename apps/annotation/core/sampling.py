"""Choosing the notes of a batch."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Candidate:
    note: int
    patient: int
    stratum: str = ""


def by_patient(
    candidates: Sequence[Candidate], size: int, cap: int, draw: random.Random, *, met: Collection[int] = ()
) -> list[Candidate]:
    """Patients at random, each as likely as any other however many notes they have, and up to `cap` notes of each.

    Patients who were `met` in earlier batches come last: a new patient teaches and tests more.
    """
    return _capped(_shuffled(candidates, draw, met), size, cap, Counter())


def stratified(
    candidates: Sequence[Candidate], size: int, cap: int, draw: random.Random, *, met: Collection[int] = ()
) -> list[Candidate]:
    """As `by_patient`, with each stratum given its share of the notes."""
    strata: defaultdict[str, list[Candidate]] = defaultdict(list)
    shuffled = _shuffled(candidates, draw, met)
    for candidate in shuffled:
        strata[candidate.stratum].append(candidate)
    quotas = allocate({name: len(members) for name, members in strata.items()}, size)
    taken: Counter[int] = Counter()
    chosen: list[Candidate] = []
    # Small strata choose first, since the cap could otherwise use up their only patients.
    for name in sorted(strata, key=lambda name: len(strata[name])):
        chosen += _capped(strata[name], quotas[name], cap, taken)
    already = set(chosen)
    return chosen + _capped((one for one in shuffled if one not in already), size - len(chosen), cap, taken)


def least_sure(doubts: Mapping[Candidate, float], size: int, cap: int) -> list[Candidate]:
    return _capped(sorted(doubts, key=lambda one: -doubts[one]), size, cap, Counter())


def allocate(sizes: Mapping[str, int], total: int) -> dict[str, int]:
    """Share `total` in proportion to `sizes`, with one for each stratum if there are enough to go round."""
    whole = sum(sizes.values())
    total = min(total, whole)
    least = int(total >= len(sizes))
    quotas = {name: max(least, total * size // whole) for name, size in sizes.items()}

    def owed(name: str) -> float:
        return total * sizes[name] / whole - quotas[name]

    while sum(quotas.values()) > total:
        quotas[min((name for name in quotas if quotas[name] > least), key=owed)] -= 1
    for name in sorted(quotas, key=owed, reverse=True)[: total - sum(quotas.values())]:
        quotas[name] += 1
    return quotas


def share_of(count: int, share: float) -> int:
    """A share that is neither none nor all keeps at least one note on each side."""
    if share in (0, 1) or count < 2:
        return int(count * share + 0.5)
    return min(max(int(count * share + 0.5), 1), count - 1)


def pick_share(count: int, share: float, draw: random.Random) -> set[int]:
    return set(draw.sample(range(count), share_of(count, share)))


def _shuffled(candidates: Sequence[Candidate], draw: random.Random, met: Collection[int]) -> list[Candidate]:
    patients: defaultdict[int, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        patients[candidate.patient].append(candidate)
    order = sorted(draw.sample(sorted(patients), len(patients)), key=lambda patient: patient in met)
    return [one for patient in order for one in draw.sample(patients[patient], len(patients[patient]))]


def _capped(ordered: Iterable[Candidate], size: int, cap: int, taken: Counter[int]) -> list[Candidate]:
    chosen: list[Candidate] = []
    for candidate in ordered:
        if len(chosen) >= size:
            break
        if taken[candidate.patient] < cap:
            taken[candidate.patient] += 1
            chosen.append(candidate)
    return chosen
