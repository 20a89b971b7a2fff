"""Predictions in the outputs' own units, for people to read."""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtr

from adda.problem import Design, Value
from adda_search.engine import neighbourhood
from adda_search.engine.history import History
from adda_search.engine.surrogate import Surrogate, WarmStart


class Forecast:
    """Predicts designs' outputs. Its models are not warped, so that a mean and a deviation describe them fully."""

    def __init__(self, history: History) -> None:
        self._history, data, column = history, history.dataset, history.goal.column
        self._surrogate = None
        needed = history.cube.size + 2
        self.notes = [f"Under {needed} are too few to predict from, so these designs only cover the space."]
        if data.succeeded.sum() >= needed:
            rows = neighbourhood.overview(history.cube, data)
            self._surrogate = Surrogate(history.cube, data, rows, WarmStart(), noisy=True, warped=False)
            self.notes = ["Columns that start with predicted_ are a model's estimates, not measurements."]
            if model := self._surrogate.objective:
                error = np.sqrt(np.mean(model.held_out_errors**2)) * data.objective[self._surrogate.rows].std()
                self.notes.append(f"Predicting each past {column} from the others, it is typically off by {error:.2g}.")

    def is_hopeless(self, designs: Iterable[Design]) -> bool:
        """Whether each has less than one chance in five of being feasible and better than the best."""
        data, goal = self._history.dataset, self._history.goal
        if not self._surrogate or not self._surrogate.objective or not data.feasible.any():
            return False
        name, best = f"predicted_{goal.column}", data.objective[data.best]
        for told in filter(None, map(self.of, designs)):
            gain = (best - goal.sign * float(told[name])) / float(told[f"{name}_sd"])
            if ndtr(gain) * float(told.get("predicted_chance_feasible", 1)) >= 0.2:
                return False
        return True

    def of(self, design: Design) -> dict[str, Value]:
        """The predictions for one design, by column name."""
        history, surrogate = self._history, self._surrogate
        if not surrogate or (key := history.cube.key(design)) is None:
            return {}
        inputs, goal = surrogate.inputs(history.cube.points([key])), history.goal
        found: dict[str, Value] = {}
        if model := surrogate.objective:
            (mean,), (deviation,) = model.predict(inputs)
            known = history.dataset.objective[surrogate.rows]
            value, spread = known.mean() + mean * known.std(), np.hypot(deviation, model.noise) * known.std()
            found[f"predicted_{goal.column}"] = float(f"{goal.sign * value:.4g}")
            found[f"predicted_{goal.column}_sd"] = float(f"{spread:.2g}")
        if surrogate.constraints:
            margins = [(each.level - (told := each.predict(inputs))[0]) / told[1] for each in surrogate.constraints]
            found["predicted_chance_feasible"] = round(float(np.prod(ndtr(margins))), 2)
        return found
