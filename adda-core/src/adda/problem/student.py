"""Student's t distribution. Core does without SciPy, and needs only whole degrees of freedom."""

import math
from functools import lru_cache


def upper_tail(t: float, freedom: int) -> float:
    """The chance of a value above t, by the finite series of Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    angle, odd = math.atan(t / math.sqrt(freedom)), freedom % 2
    term, total = math.cos(angle) if odd else 1.0, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    between = math.sin(angle) * total
    return (1 - ((angle + between) * 2 / math.pi if odd else between)) / 2


@lru_cache
def quantile(tail: float, freedom: int) -> float:
    """The t that has this upper tail, for a tail below one half."""
    low, high = 0.0, 1e6
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if upper_tail(middle, freedom) > tail else (low, middle)
    return high
