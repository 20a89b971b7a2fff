"""The design space as a unit cube, with one axis for each variable."""

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from adda.problem import Design, Space, Value

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Key = tuple[Value, ...]


class Cube:
    """Converts between designs, points of the cube, and the features that models read.

    Choices that are all numbers are treated as ordered. Labels have no order, and get one feature each.
    """

    def __init__(self, space: Space) -> None:
        self.names = list(space)
        self.size = len(space)
        self._variables = list(space.values())
        self._levels = [variable.levels for variable in self._variables]
        chosen = [axis for axis, variable in enumerate(self._variables) if variable.choices]
        self._places = {axis: {level: place for place, level in enumerate(self._levels[axis])} for axis in chosen}
        self.discrete = np.array([bool(levels) for levels in self._levels])
        self.labelled = np.array([variable.has_labels for variable in self._variables])
        self.ordered = np.flatnonzero(~self.labelled)
        ends = np.array([(0, len(v.choices) - 1) if v.choices else v.bounds for v in self._variables], dtype=float)
        self._low, self._high = ends.T
        self._log = np.array([variable.log for variable in self._variables])
        self._start = self._scaled(self._low)
        self._span = self._scaled(self._high) - self._start
        self._span[self._span == 0] = 1
        positive = (self._low > 0) & ~self._log
        self._stretch = np.where(positive, self._span / np.where(positive, self._low, 1), 0)[self.ordered] + 1e-9
        labels = [(axis, i) for axis in np.flatnonzero(self.labelled) for i in range(len(self._levels[axis]))]
        self._label_axis, self._label = np.array(labels, dtype=np.intp).reshape(-1, 2).T

    def _scaled(self, numbers: Array) -> Array:
        return np.log(numbers, out=numbers.copy(), where=self._log)

    def _numbers(self, points: Array) -> Array:
        numbers = self._start + points * self._span
        np.exp(numbers, out=numbers, where=self._log)
        numbers = np.where(points >= 1, self._high, np.where(points <= 0, self._low, numbers))
        return np.clip(np.where(self.discrete, np.round(numbers), numbers), self._low, self._high)

    def _points(self, numbers: Array) -> Array:
        return np.clip((self._scaled(numbers) - self._start) / self._span, 0, 1)

    def key(self, design: Design) -> Key | None:
        """The design's values in order, or None if it lies outside the space."""
        values = [v.admit(design[n]) if n in design else None for n, v in zip(self.names, self._variables, strict=True)]
        admitted = tuple(value for value in values if value is not None)
        return admitted if len(admitted) == self.size else None

    def design(self, key: Key) -> dict[str, Value]:
        return dict(zip(self.names, key, strict=True))

    def points(self, keys: Iterable[Key]) -> Array:
        numbers = np.array(list(keys), dtype=object).reshape(-1, self.size)
        for axis, places in self._places.items():
            numbers[:, axis] = [places[choice] for choice in numbers[:, axis]]
        return self._points(numbers.astype(float))

    def key_at(self, point: Array) -> Key:
        """The design nearest to a point. A variable with levels has either choices or consecutive integers."""
        columns = zip(self._numbers(point).tolist(), self._variables, self._levels, strict=True)
        return tuple(levels[int(x)] if v.choices else int(x) if levels else x for x, v, levels in columns)

    def snap(self, points: Array) -> Array:
        """The nearest points that are designs."""
        points = np.clip(points, 0, 1)
        return np.where(self.discrete, self._points(self._numbers(points)), points) if self.discrete.any() else points

    def step(self, point: Array) -> Array:
        """How far along each axis the neighbouring levels are; 0 on continuous axes."""
        numbers = self._numbers(point)
        moves = [np.abs(self._points(np.clip(numbers + way, self._low, self._high)) - point) for way in (-1, 1)]
        return np.where(self.discrete, np.maximum(*moves), 0)

    def spread(self, fractions: Array) -> Array:
        """Designs from uniform fractions, with the end levels as likely as the others."""
        margin = np.where(self.discrete & ~self._log, 0.5 / self._span, 0)
        return self.snap(fractions * (1 + 2 * margin) - margin)

    def every_key(self) -> Iterator[Key]:
        """Every design of a finite space; nothing for an infinite one."""
        counts = [len(levels) for levels in self._levels]
        strides = list(itertools.accumulate(counts, lambda a, b: a * b, initial=1))
        for index in range(math.prod(counts)):
            yield tuple(v[index // stride % len(v)] for v, stride in zip(self._levels, strides, strict=False))

    def features(self, points: Array) -> Array:
        """The ordered axes, then one indicator for each label."""
        if not len(self._label):
            return points
        chosen = np.round(points[:, self._label_axis] * self._span[self._label_axis]) == self._label
        return np.hstack([points[:, self.ordered], 0.5 * chosen])

    def input_warp(self, features: Array) -> Array:
        """What to add to features to put positive variables on a log scale, where power laws are straight."""
        warp = np.zeros_like(features)
        ordered = features[:, : len(self.ordered)]
        logarithm = np.log1p(np.maximum(ordered * self._stretch, -0.5)) / np.log1p(self._stretch)
        warp[:, : len(self.ordered)] = logarithm - ordered
        return warp
