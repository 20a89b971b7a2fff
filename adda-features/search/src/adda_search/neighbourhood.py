"""Which rows a model learns from, and where a local search stands. All of it follows from the table alone."""

import numpy as np
from scipy.spatial.distance import cdist

from adda_search.cube import Array, Cube, Indices
from adda_search.history import Table
from adda_search.proposal import Region

MOST_ROWS = 160  # bounds the time for a suggestion


def overview(cube: Cube, table: Table) -> Indices:
    """Every row, or else the best ones and then those that fill the widest gaps."""
    if len(table) <= MOST_ROWS:
        return np.arange(len(table))
    best = table.order[: MOST_ROWS // 4]
    pool = np.unique(np.concatenate([best, table.order[:: len(table) // 300 + 1], np.arange(len(table))[-60:]]))
    features = cube.features(table.points[pool])
    distances = cdist(features, features)
    chosen = np.isin(pool, best)
    # Gaps count for more among good designs.
    weight = 1 / (0.3 + table.rank[pool] / len(table))
    gaps = distances[chosen].min(axis=0)
    for _ in range(MOST_ROWS - len(best)):
        widest = (gaps * weight).argmax()
        chosen[widest] = True
        gaps = np.minimum(gaps, distances[widest])
    return np.asarray(pool[chosen])


def distinct(cube: Cube, table: Table) -> Indices:
    """The overview, without rows that all but repeat a better one: predicting those says nothing of a model."""
    rows = overview(cube, table)
    rows = rows[np.argsort(table.rank[rows])]
    features = cube.features(table.points[rows])
    close = cdist(features, features, "chebyshev") < 0.01
    kept: list[int] = []
    for index in range(len(rows)):
        if not close[index, kept].any():
            kept.append(index)
    return np.sort(rows[kept])


def nearest(cube: Cube, table: Table, centre: int, metric: Array | None) -> Indices:
    """Every row, by its distance from the centre: mostly in the learned metric, which is long along valleys."""
    features = cube.features(table.points)
    offsets = features - features[centre]
    distances = (offsets**2).sum(axis=1)
    if metric is not None:
        distances = 0.02 * distances + ((offsets @ metric) ** 2).sum(axis=1) * len(metric) / (metric**2).sum()
    return np.argsort(distances, kind="stable")


def trust_region(cube: Cube, table: Table, near: Indices, reach: float) -> Region:
    """A box around the nearest rows. Steps that fail crowd the centre, so it shrinks; long steps widen it."""
    centre = table.points[near[0]]
    close = near[: 2 * cube.size + 3]
    extent = np.abs(table.points[close] - centre).max(axis=0)
    extent = np.maximum(extent, 0.25 * np.median(extent))
    radius = np.maximum(np.maximum(reach * np.minimum(extent, 0.2), 1e-9), cube.step(centre))
    radius[cube.labelled] = 1
    seeds = table.points[close[np.argsort(table.rank[close])]]
    return Region(np.maximum(centre - radius, 0), np.minimum(centre + radius, 1), seeds)


def stall(table: Table, share: float = 1e-6) -> int:
    """How many designs have been tried since the last gain of more than this share of the whole."""
    values = np.where(table.feasible, table.values[:, 0], np.inf)
    if not table.feasible.any():
        return len(table) - 1 - table.best
    early = values[table.feasible][:20]
    tolerance = share * (np.quantile(early, 0.25) - values.min())
    return len(table) - 1 - int(np.argmax(values <= values.min() + tolerance))


def rival(cube: Cube, table: Table, random: np.random.Generator) -> tuple[int, Indices] | None:
    """A good design that leads another basin and has not been searched out, and the rows that are no better."""
    rows = table.order[table.works[table.order]]
    rows = rows[np.isin(rows, overview(cube, table)) | (rows >= len(table) - 100)]
    features = cube.features(table.points)
    distances = cdist(features[rows], features) / np.sqrt(cube.size)
    to_better = np.where(table.rank < table.rank[rows, None], distances, np.inf).min(axis=1, initial=np.inf)
    crowd = (distances < 0.02).sum(axis=1)
    leaders = rows[(to_better > 0.15) & (crowd < 2 * cube.size + 4) & (rows != table.best)]
    if not len(leaders):
        return None
    leader = int(leaders[min(random.geometric(0.7), len(leaders)) - 1])
    return leader, np.flatnonzero(table.rank >= table.rank[leader])
