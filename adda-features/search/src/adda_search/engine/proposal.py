"""Finds the designs with the highest acquisition within a region."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from adda_search.engine.cube import Array
from adda_search.engine.surrogate import Surrogate


@dataclass(frozen=True)
class Region:
    """A box in the cube, and good designs to start from, the best first."""

    low: Array
    high: Array
    seeds: Array
    inward: bool = False


def propose(surrogate: Surrogate, region: Region, exploration_weight: float, random: np.random.Generator) -> Array:
    """Candidate points, the most promising first."""
    cube = surrogate.cube
    points, acquisition = np.empty((0, cube.size)), np.empty(0)

    def consider(new: Array) -> None:
        nonlocal points, acquisition
        new = cube.snap(np.clip(new, region.low, region.high))
        if cube.discrete.any():
            new = np.unique(new, axis=0)
        points = np.vstack([points, new])
        acquisition = np.concatenate(
            [acquisition, surrogate.acquisition(new, exploration_weight, inward=region.inward)]
        )
        order = np.argsort(-acquisition, kind="stable")
        points, acquisition = points[order], acquisition[order]

    scattered = region.low + cube.spread(random.random((150, cube.size))) * (region.high - region.low)
    consider(np.vstack([scattered, _mutate(surrogate, region, region.seeds, 150, random)]))
    consider(_mutate(surrogate, region, points[:12], 80, random))
    if surrogate.objective and len(cube.ordered):
        consider(_descend(surrogate, region, points[0], random))
    for elite in (8, 4):
        consider(_mutate(surrogate, region, points[:elite], 60, random))
    return points


def _mutate(surrogate: Surrogate, region: Region, parents: Array, count: int, random: np.random.Generator) -> Array:
    """Steps of many sizes: along some of the axes, or along the differences between good designs."""
    cube = surrogate.cube
    shape = (count, cube.size)
    children = parents[(len(parents) * random.random(count) ** 2).astype(int)]
    size = 10 ** random.uniform(-2.3, -0.4, (count, 1))
    moved = random.random(shape) < random.uniform(min(1, 1 / cube.size), min(1.5, 20 / cube.size), (count, 1))
    steps = moved * size * np.maximum(region.high - region.low, 1e-12) * random.standard_normal(shape)
    a, b = region.seeds[random.integers(len(region.seeds), size=(2, count))]
    steps = np.where(random.random((count, 1)) < 0.4, 3 * size * (a - b) + 0.03 * steps, steps)
    if cube.discrete.any():
        jumps = cube.discrete & (random.random(shape) < 0.5 / cube.discrete.sum())
        steps += jumps * cube.step(parents[0]) * random.choice([-1, 1], shape)
        labels = np.where(jumps, cube.spread(random.random(shape)), children)
        return np.where(cube.labelled, labels, children + steps)
    return np.asarray(children + steps)


def _descend(surrogate: Surrogate, region: Region, start: Array, random: np.random.Generator) -> Array:
    """The models' own optimum. Sampling cannot find it where several constraints meet."""
    cube = surrogate.cube
    caution = random.uniform(0, 2)
    relaxed = _solve(surrogate, region, start, ~cube.labelled, caution)
    found = [relaxed]
    if (cube.discrete & ~cube.labelled).any() and not cube.discrete.all():
        for _ in range(2):
            nudge = ~cube.labelled * cube.step(cube.snap(relaxed)) * random.uniform(-0.6, 0.6, cube.size)
            found.append(_solve(surrogate, region, cube.snap(relaxed + nudge), ~cube.discrete, caution))
    return np.array(found)


def _solve(surrogate: Surrogate, region: Region, start: Array, free: NDArray[np.bool_], caution: float) -> Array:
    """Minimises the predicted objective over the free axes, `caution` deviations inside each constraint."""
    objective, constraints = surrogate.objective, surrogate.constraints
    assert objective
    axes = np.diag(region.high - region.low)[free]
    width = np.maximum(region.high - region.low, 1e-300)[free]
    step = 1e-4
    stencil = step * np.vstack([np.zeros(len(start)), axes, -axes])

    @lru_cache(maxsize=2)
    def predict(move: bytes) -> tuple[Array, Array]:
        """The objective and each constraint's slack, and their gradients."""
        inputs = surrogate.inputs(start + np.frombuffer(move) @ axes + stencil)
        rows = [objective.predict(inputs)[0]]
        for model in constraints:
            mean, deviation = model.predict(inputs)
            rows.append(model.level - mean - caution * deviation)
        here, ahead, behind = np.split(np.array(rows), [1, 1 + len(axes)], axis=1)
        return here.ravel(), (ahead - behind) / (2 * step)

    origin = np.zeros(len(axes))
    values, gradients = predict(origin.tobytes())
    scale = 1 / np.maximum(np.linalg.norm(gradients, axis=1), 1e-9)
    scale[0] *= 0.3
    slacks: Any = {
        "type": "ineq",
        "fun": lambda move: predict(move.tobytes())[0][1:] * scale[1:] - 1e-7,
        "jac": lambda move: predict(move.tobytes())[1][1:] * scale[1:, None],
    }

    def change(move: Array) -> tuple[float, Array]:
        now, slopes = predict(move.tobytes())
        return float(now[0] - values[0]) * scale[0], slopes[0] * scale[0]

    result = minimize(
        change,
        origin,
        jac=True,
        method="SLSQP",
        bounds=list(zip((region.low - start)[free] / width, (region.high - start)[free] / width, strict=True)),
        constraints=[slacks] if constraints else [],
        options={"maxiter": 10 if constraints else 25, "ftol": 1e-7},
    )
    return np.asarray(start + np.nan_to_num(result.x) @ axes)
