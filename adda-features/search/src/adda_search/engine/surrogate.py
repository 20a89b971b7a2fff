"""Models of the objective, each constraint and the failures, over some rows; and the acquisition that they give."""

import copy
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import erfcx, log_ndtr

from adda.problem import MARGIN
from adda_search.engine import outliers
from adda_search.engine.cube import Array, Cube, Indices
from adda_search.engine.failure_classifier import SHAPES, FailureClassifier
from adda_search.engine.gaussian_process import GaussianProcess, Inputs
from adda_search.engine.history import Dataset

_MOST_IN_A_FULL_METRIC = 12  # beyond this many variables, it has more parameters than the rows can fix
_MOST_FANTASIES = 100  # bounds the time for a suggestion
_LIKELY_FEASIBLE = 0.3  # a pending design with this chance of being feasible may become the one to beat
_EDGE_DISCOUNT = 0.3  # what a design loses in log acquisition for each input at the end of its range
_CAUTION = 0.5  # the model's own deviations by which a noisy incumbent should keep the margin
# New designs aim this many deviations beyond the margin, so that the models' errors leave most of them inside it.
_AIM_BEYOND = 0.7
_LABEL_SCALE = 0.3  # about the deviation of a variable that is spread evenly over the cube


@dataclass
class WarmStart:
    """Where the last fit ended. It only saves time: a search that starts without it fits from the defaults."""

    parameters: dict[int, Array] = field(default_factory=dict)
    shape: int = 0
    fits: int = 0
    metric: Array | None = None


def log_improvement(gain: Array, deviation: Array) -> Array:
    """The log of the expected improvement, accurate far into the tail (Ament et al. 2023)."""
    z = gain / deviation
    tail, body = np.clip(-z, 0, 1e4), np.maximum(z, 0)
    hopeless = np.log1p(-tail * np.sqrt(np.pi / 2) * erfcx(tail / np.sqrt(2))) - z * z / 2 - np.log(2 * np.pi) / 2
    hopeful = np.log(body * np.exp(log_ndtr(body)) + np.exp(-body * body / 2) / np.sqrt(2 * np.pi))
    return np.asarray(np.where(z < 0, hopeless, hopeful) + np.log(deviation))


class Surrogate:
    """A model for each output that varies. `target` is the value to beat, once a design is feasible."""

    def __init__(
        self,
        cube: Cube,
        data: Dataset,
        rows: Indices,
        warm: WarmStart,
        *,
        noisy: bool,
        warped: bool = True,
        replicates: tuple[Indices, Array] | None = None,
    ) -> None:
        """The design to beat is the best of `rows`.

        With `replicates`, the models learn from single results and not from means, and aim inside each limit.
        """
        self._replicates = replicates
        self.cube, self._warped = cube, warped
        features = cube.features(data.points[rows])
        self._centre, self._warp_centre = features.mean(axis=0), cube.input_warp(features).mean(axis=0)
        self.incumbent = int(rows[data.rank[rows].argmin()])
        self._scale = np.full(features.shape[1], _LABEL_SCALE)
        if count := len(cube.ordered):
            self._scale[:count] = max(np.sqrt(features[:, :count].var(axis=0).mean()), 1e-9)
        warm.fits += 1
        self.objective, *limits = (self._fit(data, rows, output, warm) for output in range(data.outputs.shape[1]))
        self.limits = [model for model in limits if model]
        self.classifier = self._fit_classifier(data, rows, warm)
        self.target: float | None = None
        known = np.isfinite(data.objective[rows])
        self.rows = rows[known]
        self._failed = data.points[rows[~known]]
        self.ranking = self.rows[:0]
        if self.objective:
            warm.metric = self.objective.metric / self._scale[:, None]
        if replicates is not None and data.feasible[self.incumbent]:
            self._rank_under_noise(data)
        elif self.objective and data.feasible[self.incumbent]:
            values = self.objective.predict(self.inputs(data.points[self.rows]))[0]
            values = np.where(data.feasible[self.rows], values if noisy else self.objective.targets, np.inf)
            self.target = float(values.min())
            self.incumbent = int(self.rows[values.argmin()]) if noisy else self.incumbent

    def _rank_under_noise(self, data: Dataset) -> None:
        """By the models: first the best designs that keep the margin, and then those that come nearest to it."""
        inputs = self.inputs(data.points[self.rows])
        shortfall = np.zeros(len(self.rows))
        for model in self.limits:
            mean, deviation = model.predict(inputs)
            lacking = MARGIN + (mean + _CAUTION * deviation - model.level) / (model.noise + 1e-30)
            shortfall = np.maximum(shortfall, lacking)
            model.level -= (MARGIN + _AIM_BEYOND) * model.noise
        values = self.objective.predict(inputs)[0] if self.objective else shortfall
        order = np.lexsort((values, shortfall, ~data.feasible[self.rows]))
        self.ranking = self.rows[order]
        self.incumbent = int(self.ranking[0])
        self.target = float(values[order[0]]) if self.objective else None

    def _fit(self, data: Dataset, rows: Indices, output: int, warm: WarmStart) -> GaussianProcess | None:
        """The model of one column of `data.outputs`; None where the rows show no variation."""
        values, counts = data.outputs[rows, output], data.counts[rows]
        if self._replicates is not None:
            wanted = np.isin(self._replicates[0], rows)
            rows, values = self._replicates[0][wanted], self._replicates[1][wanted, output]
            counts = np.ones(len(rows))
        rows, values, counts = (each[np.isfinite(values)] for each in (rows, values, counts))
        if self._replicates is not None and len(rows) > (near := self.cube.size + 5):
            # One glitch would pass for noise so wide that no design near a limit seemed safe.
            features = self.cube.features(data.points[rows])
            kept = [not outliers.stands_alone(features, values, place, near) for place in range(len(rows))]
            rows, values, counts = rows[kept], values[kept], counts[kept]
        if len(rows) < 2 or np.ptp(values) < 1e-100:
            return None
        level = data.levels[output - 1] if output else None
        ordered = len(self.cube.ordered)
        full_metric = ordered if not output and 1 < ordered <= _MOST_IN_A_FULL_METRIC else 0
        process = GaussianProcess(
            self.inputs(data.points[rows]),
            values,
            counts,
            level,
            full_metric=full_metric,
            warped=self._warped,
        )
        # Fits take turns, and thin out as each new row comes to matter less.
        turn = warm.fits + output
        period = 1 + len(rows) // (15 if output else 60)
        steps = 0 if turn % period else 10 if output else 15
        process.fit(warm.parameters.get(output), steps, afresh=turn % (5 * period) == 0)
        warm.parameters[output] = process.parameters
        return process

    def _fit_classifier(self, data: Dataset, rows: Indices, warm: WarmStart) -> FailureClassifier | None:
        if data.succeeded[rows].all():
            return None
        inputs = self.inputs(data.points[rows])
        shapes = range(len(SHAPES)) if warm.fits % 4 == 1 else [warm.shape]
        classifier = max(
            (FailureClassifier(inputs, data.succeeded[rows], shape) for shape in shapes), key=lambda h: h.held_out_score
        )
        warm.shape = classifier.shape
        return classifier

    @property
    def constraints(self) -> list[GaussianProcess | FailureClassifier]:
        return [*self.limits, self.classifier] if self.classifier else [*self.limits]

    def inputs(self, points: Array) -> Inputs:
        features = self.cube.features(points)
        warp = self.cube.input_warp(features) - self._warp_centre
        return Inputs((features - self._centre) / self._scale, warp / self._scale)

    def fantasise(self, pending: Array) -> Self:
        """A copy that takes pending designs to turn out as predicted, and has no wish to retry failed ones."""
        other = copy.copy(self)
        pending = pending[-_MOST_FANTASIES:]
        if len(pending):
            inputs = self.inputs(pending)
            other.limits = [model.fantasise(inputs) for model in self.limits]
            if self.objective and self.target is not None:
                likely = self.log_chance(inputs) > np.log(_LIKELY_FEASIBLE)
                other.target = float(self.objective.predict(inputs)[0][likely].min(initial=self.target))
        if self.objective and len(pending) + len(self._failed):
            other.objective = self.objective.fantasise(self.inputs(np.vstack([self._failed, pending])))
        return other

    def log_chance(self, inputs: Inputs) -> Array:
        """The log of the chance that each design is feasible."""
        total = np.zeros(len(inputs.linear))
        for model in self.constraints:
            mean, deviation = model.predict(inputs)
            total += (2 if model is self.classifier else 1) * log_ndtr((model.level - mean) / deviation)
        return total

    def acquisition(self, points: Array, exploration_weight: float, *, inward: bool = False) -> Array:
        """The log of the expected feasible improvement; until a design is feasible, the log of the chance of one.

        The model knows least at the edges, which is no sign of a good design there: `inward` discounts them.
        """
        inputs = self.inputs(points)
        acquisition = self.log_chance(inputs)
        if self.objective and self.target is not None:
            mean, deviation = self.objective.predict(inputs)
            acquisition += log_improvement(self.target - mean, exploration_weight * deviation)
        if inward:
            acquisition -= _EDGE_DISCOUNT * ((2 * points - 1)[:, self.cube.ordered] ** 4).sum(axis=1)
        return acquisition
