"""Rising transforms of an output. The model's likelihood chooses among them."""

import numpy as np

from adda_search.engine.cube import Array


def output_warps(values: Array, level: float | None) -> tuple[Array, Array, Array]:
    """Standardised transforms of the values, one a column; `level` under each; and each one's log Jacobian.

    The first is the identity. `level` is a constraint's bound, and None for the objective.
    """
    y = np.append(values, values.min() if level is None else level)
    low, high = y.min(), y.max()
    middle = np.median(values)
    below, above = middle - low or high - low, high - middle or high - low
    columns, slopes = [y - low], [np.zeros_like(y)]

    def power(distance: Array, sign: int, exponent: float) -> None:
        if distance.min() > 1e-200 and distance.max() > distance.min() * (1 + 1e-6):
            logarithm = np.log(distance)
            columns.append(sign * (distance**exponent / exponent if exponent else logarithm))
            slopes.append((exponent - 1) * logarithm)

    # Physical quantities are often power laws, measured from 0, or from 1 away where they are written as ratios.
    for origin in (0, 1) if level == 0 else (0,):
        power(y + origin, 1, 0)
        power(origin - y, -1, 0)
    for gap in (0.03, 0.2, 1, 5):
        power(y - low + gap * below, 1, 0)
    for gap in (0.01, 0.2):
        power(y - low + gap * below, 1, 0.5)
    if level is not None:
        for gap in (0.03, 0.3, 3):
            power(high - y + gap * above, -1, 0)
        for width in np.array([0.1, 1]) * (np.median(np.abs(values - level)) or high - low):
            columns.append(np.arcsinh((y - level) / width))
            slopes.append(-np.log(np.hypot(width, y - level)))
    warped = np.array(columns).T
    warped -= warped[:-1].mean(axis=0)
    scale = warped[:-1].std(axis=0)
    usable = scale > 0
    warped = warped[:, usable] / scale[usable]
    return warped[:-1], warped[-1], np.array(slopes)[usable, :-1].sum(axis=1) - len(values) * np.log(scale[usable])
