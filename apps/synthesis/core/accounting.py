"""What a set of Gaussian mechanisms costs together, and how much noise keeps them within a budget."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from scipy.special import log_ndtr, ndtr

EXACT = "Gaussian composition, exact (Balle and Wang, 2018)"
PRV = "PRV (Gopi, Lee and Wutschitz, 2021) by Opacus, or Rényi DP where that gives no better"


@dataclass(frozen=True, slots=True)
class Mechanism:
    """`steps` noisy sums, each over a share `rate` of the patients, none of whom moves it by more than one bound.

    `noise` is the deviation in bounds. `delta` is a further chance of failure, which a threshold brings.
    """

    name: str
    description: str
    noise: float = 0.0
    rate: float = 1.0
    steps: int = 1
    delta: float = 0.0


def accountant_for(mechanisms: Iterable[Mechanism]) -> str:
    return PRV if any(each.rate < 1 for each in mechanisms) else EXACT


def epsilon_of(mechanisms: Iterable[Mechanism], delta: float) -> float:
    """An upper bound on ε, for adding or removing one patient."""
    ran = [each for each in mechanisms if each.steps]
    if not ran:
        return 0.0
    delta -= sum(each.delta for each in ran)
    if delta <= 0 or not all(each.noise for each in ran):
        return math.inf
    # Gaussians over all patients compose into one, exactly.
    strength = math.sqrt(sum(each.steps / each.noise**2 for each in ran if each.rate >= 1))
    sampled = tuple((each.noise, each.rate, each.steps) for each in ran if each.rate < 1)
    if not sampled:
        return _least(lambda epsilon: _gaussian_delta(epsilon, 1 / strength) <= delta)
    from apps.synthesis.core.sampled import sampled_epsilon

    return sampled_epsilon(((1 / strength, 1.0, 1), *sampled) if strength else sampled, delta)


def whole_noise(epsilon: float, delta: float) -> float:
    """The noise of one Gaussian mechanism that spends the whole budget."""
    if math.isinf(epsilon):
        return 0.0
    # The margin keeps rounding from carrying a total past the budget.
    return _least(lambda noise: _gaussian_delta(epsilon, noise) <= delta) * (1 + 1e-7)


def calibrate(shares: Mapping[Mechanism, float], epsilon: float, delta: float) -> tuple[Mechanism, ...]:
    """Give each mechanism the least noise with which all stay within the budget together.

    Shares are of 1/σ², which is what adds up. The one mechanism that samples patients, if any, takes what is left.
    """
    if math.isinf(epsilon):
        return tuple(replace(each, noise=0.0, delta=0.0) for each in shares)
    whole = whole_noise(epsilon, delta - sum(each.delta for each in shares))
    total = sum(shares.values())
    even = [replace(each, noise=whole * math.sqrt(each.steps * total / share)) for each, share in shares.items()]
    sampled = next((each for each in even if each.rate < 1), None)
    if sampled is None:
        return tuple(even)

    def with_noise(noise: float) -> Sequence[Mechanism]:
        return [replace(each, noise=noise) if each is sampled else each for each in even]

    # The central limit theorem for sampled Gaussians gives a close first guess, which saves slow evaluations.
    guess = 1 / math.sqrt(math.log1p(1 / (sampled.rate * sampled.noise) ** 2))
    noise = _least(lambda noise: epsilon_of(with_noise(noise), delta) <= epsilon, guess, growth=1.15, within=0.005)
    return tuple(with_noise(noise))


def _gaussian_delta(epsilon: float, noise: float) -> float:
    half, shift = 0.5 / noise, epsilon * noise
    return float(ndtr(half - shift) - math.exp(epsilon + log_ndtr(-half - shift)))


def _least(is_enough: Callable[[float], bool], start: float = 1.0, growth: float = 2.0, within: float = 1e-10) -> float:
    """The least positive number that is enough, from above: the answer itself always is."""
    low = high = start
    while not is_enough(high):
        low, high = high, high * growth
    while low == high:
        if low < 1e-9:
            return high
        low /= growth
        if is_enough(low):
            high = low
    while high - low > within * high:
        middle = (low + high) / 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high
