"""Models of the objective, each constraint and the failures, over some rows; and what they make a design worth."""

import copy
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import erfcx, log_ndtr

from adda_search.cube import Array, Cube, Indices
from adda_search.hazard import SHAPES, Hazard
from adda_search.history import Table
from adda_search.process import Inputs, Process

MOST_SHEARED = 12  # beyond this many variables, a full metric has more parameters than the rows can fix
MOST_EXPECTED = 100


@dataclass
class Memory:
    """Where the last fit ended. It only saves time: a search that starts without it fits from the defaults."""

    parameters: dict[int, Array] = field(default_factory=dict)
    shape: int = 0
    fits: int = 0
    metric: Array | None = None


def log_improvement(gain: Array, deviation: Array) -> Array:
    """The log of the expected improvement, accurate far into the tail."""
    z = gain / deviation
    tail, body = np.clip(-z, 0, 1e4), np.maximum(z, 0)
    hopeless = np.log1p(-tail * np.sqrt(np.pi / 2) * erfcx(tail / np.sqrt(2))) - z * z / 2 - np.log(2 * np.pi) / 2
    hopeful = np.log(body * np.exp(log_ndtr(body)) + np.exp(-body * body / 2) / np.sqrt(2 * np.pi))
    return np.asarray(np.where(z < 0, hopeless, hopeful) + np.log(deviation))


class Surrogate:
    def __init__(
        self, cube: Cube, table: Table, rows: Indices, memory: Memory, *, noisy: bool, warped: bool = True
    ) -> None:
        """The design to beat is the best of `rows`."""
        self.cube, self._warped = cube, warped
        features = cube.features(table.points[rows])
        self._centre, self._bend_centre = features.mean(axis=0), cube.bend(features).mean(axis=0)
        self.incumbent = int(rows[table.rank[rows].argmin()])
        self._scale = np.full(features.shape[1], 0.3)
        if count := len(cube.ordered):
            self._scale[:count] = max(np.sqrt(features[:, :count].var(axis=0).mean()), 1e-9)
        memory.fits += 1
        self.objective, *limits = (self._fit(table, rows, output, memory) for output in range(table.values.shape[1]))
        self.limits = [model for model in limits if model]
        self.hazard = self._fit_hazard(table, rows, memory)
        self.target: float | None = None
        known = np.isfinite(table.values[rows, 0])
        self.rows = rows[known]
        self._blind = table.points[rows[~known]]
        if self.objective:
            memory.metric = self.objective.metric / self._scale[:, None]
            if table.feasible[self.incumbent]:
                values = self.objective.predict(self.inputs(table.points[self.rows]))[0]
                values = np.where(table.feasible[self.rows], values if noisy else self.objective.targets, np.inf)
                self.target = float(values.min())
                self.incumbent = int(self.rows[values.argmin()]) if noisy else self.incumbent

    def _fit(self, table: Table, rows: Indices, output: int, memory: Memory) -> Process | None:
        """None where the rows show no variation to model."""
        rows = rows[np.isfinite(table.values[rows, output])]
        values = table.values[rows, output]
        if len(rows) < 2 or np.ptp(values) < 1e-100:
            return None
        level = table.levels[output - 1] if output else None
        ordered = len(self.cube.ordered)
        sheared = ordered if not output and 1 < ordered <= MOST_SHEARED else 0
        process = Process(
            self.inputs(table.points[rows]), values, table.counts[rows], level, sheared=sheared, warped=self._warped
        )
        # Fits take turns, and thin out as each new row comes to matter less.
        turn = memory.fits + output
        period = 1 + len(rows) // (15 if output else 60)
        steps = 0 if turn % period else 10 if output else 15
        process.fit(memory.parameters.get(output), steps, restart=turn % (5 * period) == 0)
        memory.parameters[output] = process.parameters
        return process

    def _fit_hazard(self, table: Table, rows: Indices, memory: Memory) -> Hazard | None:
        if table.works[rows].all():
            return None
        inputs = self.inputs(table.points[rows])
        shapes = range(len(SHAPES)) if memory.fits % 4 == 1 else [memory.shape]
        hazard = max((Hazard(inputs, table.works[rows], shape) for shape in shapes), key=lambda h: h.held_out_score)
        memory.shape = hazard.shape
        return hazard

    @property
    def constraints(self) -> list[Process | Hazard]:
        return [*self.limits, self.hazard] if self.hazard else [*self.limits]

    def inputs(self, points: Array) -> Inputs:
        features = self.cube.features(points)
        bend = self.cube.bend(features) - self._bend_centre
        return Inputs((features - self._centre) / self._scale, bend / self._scale)

    def expecting(self, pending: Array) -> Self:
        """A copy that takes pending designs to turn out as predicted, and has no curiosity left about failed ones."""
        other = copy.copy(self)
        pending = pending[-MOST_EXPECTED:]
        if len(pending):
            inputs = self.inputs(pending)
            other.limits = [model.expecting(inputs) for model in self.limits]
            if self.objective and self.target is not None:
                likely = self.log_chance(inputs) > np.log(0.3)
                other.target = float(self.objective.predict(inputs)[0][likely].min(initial=self.target))
        if self.objective and len(pending) + len(self._blind):
            other.objective = self.objective.expecting(self.inputs(np.vstack([self._blind, pending])))
        return other

    def log_chance(self, inputs: Inputs) -> Array:
        """The log of the chance that each design is feasible."""
        total = np.zeros(len(inputs.straight))
        for model in self.constraints:
            mean, deviation = model.predict(inputs)
            total += (2 if model is self.hazard else 1) * log_ndtr((model.level - mean) / deviation)
        return total

    def worth(self, points: Array, curiosity: float, *, inward: bool = False) -> Array:
        """The log of the expected feasible improvement; until a design is feasible, the log of the chance of one.

        The model knows least at the edges, which is no sign of a good design there: `inward` discounts them.
        """
        inputs = self.inputs(points)
        worth = self.log_chance(inputs)
        if self.objective and self.target is not None:
            mean, deviation = self.objective.predict(inputs)
            worth += log_improvement(self.target - mean, curiosity * deviation)
        if inward:
            worth -= 0.3 * ((2 * points - 1)[:, self.cube.ordered] ** 4).sum(axis=1)
        return worth
