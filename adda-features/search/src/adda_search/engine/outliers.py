"""Finds results that lie far from all that their neighbours suggest."""

import numpy as np

from adda_search.engine.cube import Array

# A result stands alone if it differs from each neighbour by this many times their whole range.
_ALONE = 3


def stands_alone(features: Array, values: Array, place: int, neighbours: int) -> bool:
    """Whether this row does so in any column of `values`."""
    distances = np.linalg.norm(features - features[place], axis=1)
    distances[place] = np.inf
    near = np.argsort(distances)[:neighbours]
    extent = np.linalg.norm(np.ptp(features[near], axis=0))
    # Far outside its neighbours, a smooth output may well differ by the square of that distance.
    remoteness = max(1, distances[near[0]] / (extent + 1e-11)) ** 2
    jumps = np.abs(values[place] - values[near]).min(axis=0)
    rounding = 1e-6 * np.abs(np.median(values, axis=0))
    return bool((jumps > _ALONE * remoteness * np.ptp(values[near], axis=0) + rounding).any())
