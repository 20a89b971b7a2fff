"""Runs adda's optimiser and its peers on one core, and prints the comparison as Markdown.

    python benchmarks/search/run.py [--sets tuning] [--seeds 5] [--cache DIR]

It needs optuna, torch, cma and ioh beside adda.
"""

import argparse
import contextlib
import json
import time
from pathlib import Path

from methods import METHODS, PEERS
from problems import SETS
from score import table
from threadpoolctl import threadpool_limits
from trial import BudgetSpentError, Trial


def attempt(method, problem, seed):
    trial = Trial(problem, seed)
    started = time.process_time()
    with contextlib.suppress(BudgetSpentError), threadpool_limits(1):
        METHODS[method](trial, seed)
    seconds = time.process_time() - started - trial.evaluator_seconds
    return {"curve": trial.curve, "seconds": seconds / len(trial.curve)}


def result(method, problem, seed, cache):
    if cache is None or method not in PEERS:
        return attempt(method, problem, seed)
    path = cache / f"{method}.{problem.name}.{problem.budget}.{seed}.json"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(attempt(method, problem, seed)))
    return json.loads(path.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cache", type=Path, help="keep the peers' results here, and reuse them")
    arguments = parser.parse_args()
    for name in arguments.sets:
        results = [
            (p, {m: [result(m, p, seed, arguments.cache) for seed in range(arguments.seeds)] for m in METHODS})
            for p in SETS[name]
        ]
        print(f"## Problems: {name}\n\n{table(results)}\n", flush=True)


if __name__ == "__main__":
    main()
