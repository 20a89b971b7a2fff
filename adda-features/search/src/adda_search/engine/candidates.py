"""The designs of a data, where only those can be evaluated."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from adda.problem import Design
from adda_search.engine.cube import Array, Cube, Key

_SAMPLED, _NEIGHBOURS = 1500, 20


class Candidates:
    """A table's designs, with a tree that finds those nearest to a point of the cube."""

    def __init__(self, cube: Cube, designs: Iterable[Design]) -> None:
        self._cube = cube
        self.keys = [key for design in designs if (key := cube.key(design)) is not None]
        self._points = cube.points(self.keys)
        self._tree = KDTree(cube.features(self._points))

    def __contains__(self, key: Key) -> bool:
        return bool(self.keys) and self.key_at(self._cube.points([key])[0]) == key

    def key_at(self, point: Array) -> Key:
        return self.keys[int(self._tree.query(self._cube.features(point[None])[0])[1])]

    def around(self, points: Array, random: np.random.Generator) -> Array:
        """The designs near these points, with a sample of the rest."""
        near = self._tree.query(self._cube.features(points), min(_NEIGHBOURS, len(self.keys)))[1]
        sample = random.choice(len(self.keys), min(_SAMPLED, len(self.keys)), replace=False)
        return self._points[np.union1d(near, sample)]
