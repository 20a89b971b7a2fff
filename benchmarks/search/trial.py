"""One method's attempt at one problem: counts the evaluations, and scores each the same way for every method."""

import math
import time
from collections import defaultdict
from statistics import fmean

import numpy as np

from adda.problem import Problem


class BudgetSpentError(Exception):
    pass


class Trial:
    def __init__(self, problem, seed):
        self.problem, self._judge = problem, Problem(objective=problem.objective)
        self.curve = []  # after each evaluation, the noise-free value of the design with the best mean so far
        self.evaluator_seconds = 0.0
        self._noise = np.random.default_rng([seed, 1])
        self._seen = defaultdict(list)
        self._truth = {}

    def evaluate(self, design):
        """The outputs, or None if the evaluator failed. Raises BudgetSpentError once the budget is gone."""
        if len(self.curve) == self.problem.budget:
            raise BudgetSpentError
        started = time.process_time()
        key = tuple(design[name] for name in self.problem.space)
        outputs = self.problem.function(*key)
        if outputs is not None:
            self._truth[key] = outputs["f"]
            outputs["f"] += self.problem.noise * self._noise.standard_normal()
            if not self._judge.violations(outputs):
                self._seen[key].append(outputs["f"])
        best = min(self._seen, key=lambda design: fmean(self._seen[design]), default=None)
        self.curve.append(math.inf if best is None else self._truth[best])
        self.evaluator_seconds += time.process_time() - started
        return outputs
