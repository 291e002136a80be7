"""The cost of mechanisms that sample patients, by Opacus's PRV accountant. Importing this imports torch."""

import math
import warnings
from functools import lru_cache
from typing import Any

from opacus.accountants import PRVAccountant, RDPAccountant
from opacus.accountants.analysis.prv import Domain

# Noise, rate and steps.
History = tuple[tuple[float, float, int], ...]

_ORDERS = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 128, 256)


class _Accountant(PRVAccountant):  # type: ignore[misc]
    def _get_domain(self, prvs: Any, num_self_compositions: list[int], eps_error: float, delta_error: float) -> Any:
        """The grid of Gopi et al., Remark 5.6. Opacus sizes it over 150 Rényi orders, which is nine tenths of its time.

        Fewer orders can only make the grid wider than it need be.
        """
        steps = sum(num_self_compositions)
        singles = [_renyi(((noise, rate, 1),), delta_error / (8 * steps)) for noise, rate, _ in self.history]
        reach = max(_renyi(tuple(self.history), delta_error / 4), *singles, eps_error) + 3
        return Domain.create_aligned(-reach, reach, eps_error / math.sqrt(steps * math.log(12 / delta_error) / 2))


@lru_cache(maxsize=256)
def sampled_epsilon(history: History, delta: float) -> float:
    accountant = _Accountant()
    accountant.history = list(history)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of the range of orders, and of log(0) where the rate is 1.
        bound = _renyi(history, delta)
        # The error is added to the answer. A finer one than a small share of ε would only cost time.
        error = max(min(0.01, bound / 100), bound / 400)
        try:
            found = float(accountant.get_epsilon(delta, eps_error=error)) if 0 < bound < 300 else math.nan
        except (RuntimeError, ValueError):  # Its grid cannot hold a very small δ or a very large ε.
            found = math.nan
    return min(bound, max(found, 0.0)) if math.isfinite(found) else max(bound, 0.0)


def _renyi(history: History, delta: float) -> float:
    accountant = RDPAccountant()
    accountant.history = list(history)
    return float(accountant.get_epsilon(delta, alphas=list(_ORDERS)))
