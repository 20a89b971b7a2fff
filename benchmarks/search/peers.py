"""Each peer spends a Trial's budget. They run at their defaults and are given the constraints."""

import contextlib
import math
import time
import warnings
from functools import cache, partial

import cma
import numpy as np
import optuna
import scipy.optimize
import torch
from threadpoolctl import threadpool_limits
from trial import BudgetSpentError, Trial


def excesses(objective, outputs):
    """Each constraint as a number that is at most 0 where it holds."""
    found = [0.5 - outputs[objective.feasible]] if objective.feasible else []
    for name, bound in objective.constraints.items():
        found += [] if bound.min is None else [bound.min - outputs[name]]
        found += [] if bound.max is None else [outputs[name] - bound.max]
    return found


def optuna_sampler(sampler, trial, seed):
    optuna.logging.set_verbosity(optuna.logging.ERROR)

    def suggest(asked, name, variable):
        if variable.choices:
            return asked.suggest_categorical(name, variable.choices)
        if variable.type == "integer":
            return asked.suggest_int(name, int(variable.low), int(variable.high), log=variable.log)
        return asked.suggest_float(name, variable.low, variable.high, log=variable.log)

    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
    while True:
        asked = study.ask()
        outputs = trial.evaluate({name: suggest(asked, name, v) for name, v in trial.problem.space.items()})
        if outputs is None:
            study.tell(asked, state=optuna.trial.TrialState.FAIL)
            continue
        for index, excess in enumerate(excesses(trial.problem.objective, outputs)):
            asked.set_constraint(str(index), excess)
        study.tell(asked, outputs["f"])


def on_unit_cube(trial):
    """The objective and the constraints as functions on the unit cube. A design is paid for once."""
    problem = trial.problem
    count = len(excesses(problem.objective, dict.fromkeys(problem.objective.columns.values(), 0)))

    def decode(variable, u):
        if variable.choices:
            return variable.choices[min(int(u * len(variable.choices)), len(variable.choices) - 1)]
        low, high = variable.bounds
        value = low * (high / low) ** u if variable.log else low + u * (high - low)
        return round(value) if variable.type == "integer" else value

    @cache
    def evaluate(point):
        outputs = trial.evaluate({n: decode(v, u) for (n, v), u in zip(problem.space.items(), point, strict=True)})
        return (outputs["f"], excesses(problem.objective, outputs)) if outputs else (math.nan, [math.nan] * count)

    def at(point):
        return evaluate(tuple(np.clip(point, 0, 1).tolist()))

    return (lambda point: at(point)[0]), ((lambda point: at(point)[1]) if count else None)


def cma_es(trial, seed):
    function, constraints = on_unit_cube(trial)
    random = np.random.default_rng(seed)
    while True:
        options = {"bounds": [0, 1], "seed": int(random.integers(1, 2**31)), "verbose": -9}
        strategy = cma.CMAEvolutionStrategy(random.uniform(0.25, 0.75, len(trial.problem.space)), 0.25, options)
        fitness = cma.ConstrainedFitnessAL(function, constraints, logging=0) if constraints else function
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, np.nan_to_num([fitness(point) for point in points], nan=1e300).tolist())
            if constraints:
                fitness.update(strategy)


def cobyqa(trial, seed):
    function, constraints = on_unit_cube(trial)
    limits = [scipy.optimize.NonlinearConstraint(constraints, -np.inf, 0)] if constraints else []
    random = np.random.default_rng(seed)
    size = len(trial.problem.space)
    options = {}
    while True:
        start = random.random(size)
        scipy.optimize.minimize(
            function, start, method="COBYQA", bounds=[(0, 1)] * size, constraints=limits, options=options
        )
        # The default first radius spans the cube, which snaps every start to the same few points.
        options = {"initial_tr_radius": 0.25}


PEERS = {
    "GPSampler": partial(optuna_sampler, "GPSampler"),
    "TPESampler": partial(optuna_sampler, "TPESampler"),
    "CMA-ES": cma_es,
    "COBYQA": cobyqa,
}


def attempt(peer, problem, seed):
    torch.set_num_threads(1)
    trial = Trial(problem, seed)
    started = time.process_time()
    with contextlib.suppress(BudgetSpentError), threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        PEERS[peer](trial, seed)
    seconds = time.process_time() - started - trial.evaluator_seconds
    return {"curve": trial.curve, "seconds": seconds / len(trial.curve)}
