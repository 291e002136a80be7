"""Seeded clouds of points, on which MAUVE's reference values were taken."""

import numpy as np


def blobs(first_counts, second_counts):
    """Blobs so tight and so far apart that any clustering finds them, with these counts on each side."""
    rng = np.random.RandomState(0)
    centres = rng.normal(size=(len(first_counts), 24))
    sides = [np.repeat(centres, counts, axis=0) for counts in (first_counts, second_counts)]
    return [side + 1e-3 * rng.normal(size=side.shape) for side in sides]


def shifted(shift, count=300):
    """Two Gaussian clouds, whose centres are `shift` apart."""
    rng = np.random.RandomState(0)
    first, second = rng.normal(size=(2, count, 8))
    second[:, 0] += shift
    return first, second
