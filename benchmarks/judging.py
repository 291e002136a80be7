"""How often the interval for a study's accuracy holds the truth, beside one that takes every answer as independent.

python -m benchmarks.judging [--studies N]
"""

import argparse
from itertools import product

import numpy as np
from scipy.special import ndtr

from apps.readers.core.crossed import crossed_share, exact_share

JUDGES, PAIRS, SKILLS = (2, 3, 5, 10), (20, 50), (0, 0.6, 1.5)
# The deviations of the judges' skill and of the notes' ease, on the probit scale.
SPREADS = ((0, 0), (0.2, 0.5), (0.5, 0.2), (0.5, 1))


def coverage(judges, pairs, skill, spread, studies, rng):
    """The share of simulated studies whose crossed, and whose plain, interval holds the true accuracy."""
    truth, held = ndtr(skill / np.sqrt(1 + np.square(spread).sum())), np.zeros(2)
    for _ in range(studies):
        ease = skill + rng.normal(0, spread[0], (judges, 1, 1)) + rng.normal(0, spread[1], (1, pairs, 2))
        right = rng.random(ease.shape) < ndtr(ease)
        both = crossed_share(right.mean(axis=2), answers_in_a_score=2), exact_share(right.mean(), right.size)
        held += [one.low <= truth <= one.high for one in both]
    return held / studies


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=500, help="for each setting")
    studies, rng = parser.parse_args().studies, np.random.default_rng(0)
    print("| Judges | Crossed: mean | Crossed: least | Independent: mean | Independent: least |\n|---|---|---|---|---|")
    for judges in JUDGES:
        found = np.array([coverage(judges, *setting, studies, rng) for setting in product(PAIRS, SKILLS, SPREADS)])
        print(f"| {judges} | {' | '.join(f'{own.mean():.1%} | {own.min():.1%}' for own in found.T)} |")


if __name__ == "__main__":
    main()
