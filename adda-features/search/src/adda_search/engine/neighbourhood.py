"""Which rows a model learns from, and where a local search stands. All of it follows from the dataset alone."""

import numpy as np
from scipy.spatial.distance import cdist

from adda_search.engine.cube import Array, Cube, Indices
from adda_search.engine.history import Dataset
from adda_search.engine.proposal import Region

MOST_ROWS = 160  # bounds the time for a suggestion
_ALL_BUT_EQUAL = 0.01  # designs this close along every axis of the cube
_LARGEST_RADIUS = 0.2  # of a trust region, beyond which a local model is no better than the global one
_OWN_BASIN = 0.15  # a design this far from every better one is taken to lead a basin of its own
_CROWD = 0.02  # many designs this close to a leader mean that its basin has been searched out


def overview(cube: Cube, data: Dataset) -> Indices:
    """Every row, or else the best ones and then those that fill the widest gaps."""
    if len(data) <= MOST_ROWS:
        return np.arange(len(data))
    best = data.order[: MOST_ROWS // 4]
    shortlist = np.unique(np.concatenate([best, data.order[:: len(data) // 300 + 1], np.arange(len(data))[-60:]]))
    features = cube.features(data.points[shortlist])
    distances = cdist(features, features)
    chosen = np.isin(shortlist, best)
    # Gaps count for more among good designs.
    weight = 1 / (0.3 + data.rank[shortlist] / len(data))
    gaps = distances[chosen].min(axis=0)
    for _ in range(MOST_ROWS - len(best)):
        widest = (gaps * weight).argmax()
        chosen[widest] = True
        gaps = np.minimum(gaps, distances[widest])
    return np.asarray(shortlist[chosen])


def distinct(cube: Cube, data: Dataset) -> Indices:
    """The overview, without rows that all but repeat a better one: predicting those says nothing of a model."""
    rows = overview(cube, data)
    rows = rows[np.argsort(data.rank[rows])]
    features = cube.features(data.points[rows])
    close = cdist(features, features, "chebyshev") < _ALL_BUT_EQUAL
    kept: list[int] = []
    for index in range(len(rows)):
        if not close[index, kept].any():
            kept.append(index)
    return np.sort(rows[kept])


def nearest(cube: Cube, data: Dataset, centre: int, metric: Array | None) -> Indices:
    """Every row, by its distance from the centre: mostly in the learned metric, which is long along valleys."""
    features = cube.features(data.points)
    offsets = features - features[centre]
    distances = (offsets**2).sum(axis=1)
    if metric is not None:
        distances = 0.02 * distances + ((offsets @ metric) ** 2).sum(axis=1) * len(metric) / (metric**2).sum()
    return np.argsort(distances, kind="stable")


def trust_region(cube: Cube, data: Dataset, near: Indices, reach: float) -> Region:
    """A box around the nearest rows. Steps that fail crowd the centre, so it shrinks; long steps widen it."""
    centre = data.points[near[0]]
    close = near[: 2 * cube.size + 3]
    extent = np.abs(data.points[close] - centre).max(axis=0)
    extent = np.maximum(extent, 0.25 * np.median(extent))
    radius = np.maximum(np.maximum(reach * np.minimum(extent, _LARGEST_RADIUS), 1e-9), cube.step(centre))
    radius[cube.labelled] = 1
    seeds = data.points[close[np.argsort(data.rank[close])]]
    return Region(np.maximum(centre - radius, 0), np.minimum(centre + radius, 1), seeds)


def stall(data: Dataset, share: float = 1e-6) -> int:
    """How many designs have been tried since the last gain of more than this share of the whole."""
    values = np.where(data.feasible, data.objective, np.inf)
    if not data.feasible.any():
        return len(data) - 1 - data.best
    early = values[data.feasible][:20]
    tolerance = share * (np.quantile(early, 0.25) - values.min())
    return len(data) - 1 - int(np.argmax(values <= values.min() + tolerance))


def restart(cube: Cube, data: Dataset, random: np.random.Generator) -> tuple[int, Indices] | None:
    """A good design that leads another basin and has not been searched out, and the rows that are no better."""
    rows = data.order[data.succeeded[data.order]]
    rows = rows[np.isin(rows, overview(cube, data)) | (rows >= len(data) - 100)]
    features = cube.features(data.points)
    distances = cdist(features[rows], features) / np.sqrt(cube.size)
    to_better = np.where(data.rank < data.rank[rows, None], distances, np.inf).min(axis=1, initial=np.inf)
    crowd = (distances < _CROWD).sum(axis=1)
    leaders = rows[(to_better > _OWN_BASIN) & (crowd < 2 * cube.size + 4) & (rows != data.best)]
    if not len(leaders):
        return None
    leader = int(leaders[min(random.geometric(0.7), len(leaders)) - 1])
    return leader, np.flatnonzero(data.rank >= data.rank[leader])
