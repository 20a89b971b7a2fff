"""Predictions in the outputs' own units, for people to read."""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtr

from adda import Design, Value
from adda_search import neighbourhood
from adda_search.history import History
from adda_search.surrogate import Memory, Surrogate


class Forecast:
    """Its models are not warped, so that a mean and a deviation say all that there is to say."""

    def __init__(self, history: History) -> None:
        self._history, table, column = history, history.table, history.objective.column
        self._surrogate = None
        needed = history.cube.size + 2
        self.notes = [f"Under {needed} are too few to predict from, so these designs only cover the space."]
        if table.works.sum() >= needed:
            rows = neighbourhood.overview(history.cube, table)
            self._surrogate = Surrogate(history.cube, table, rows, Memory(), noisy=True, warped=False)
            self.notes = ["Columns that start with predicted_ are a model's estimates, not measurements."]
            if model := self._surrogate.objective:
                error = np.sqrt(np.mean(model.held_out_errors**2)) * table.values[self._surrogate.rows, 0].std()
                self.notes.append(f"Predicting each past {column} from the others, it is typically off by {error:.2g}.")

    def is_hopeless(self, designs: Iterable[Design]) -> bool:
        """Whether each has less than one chance in five of being feasible and better than the best."""
        table, objective = self._history.table, self._history.objective
        if not self._surrogate or not self._surrogate.objective or not table.feasible.any():
            return False
        name, best = f"predicted_{objective.column}", table.values[table.best, 0]
        for told in filter(None, map(self.of, designs)):
            gain = (best - objective.sign * float(told[name])) / float(told[f"{name}_sd"])
            if ndtr(gain) * float(told.get("predicted_chance_feasible", 1)) >= 0.2:
                return False
        return True

    def of(self, design: Design) -> dict[str, Value]:
        history, surrogate = self._history, self._surrogate
        if not surrogate or (key := history.cube.key(design)) is None:
            return {}
        inputs, objective = surrogate.inputs(history.cube.points([key])), history.objective
        found: dict[str, Value] = {}
        if model := surrogate.objective:
            (mean,), (deviation,) = model.predict(inputs)
            known = history.table.values[surrogate.rows, 0]
            value, spread = known.mean() + mean * known.std(), np.hypot(deviation, model.noise) * known.std()
            found[f"predicted_{objective.column}"] = float(f"{objective.sign * value:.4g}")
            found[f"predicted_{objective.column}_sd"] = float(f"{spread:.2g}")
        if surrogate.constraints:
            margins = [(each.level - (told := each.predict(inputs))[0]) / told[1] for each in surrogate.constraints]
            found["predicted_chance_feasible"] = round(float(np.prod(ndtr(margins))), 2)
        return found
