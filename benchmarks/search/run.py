"""Runs adda and its peers on one core, and prints the comparison as Markdown. `make bench` installs and starts it."""

import argparse
import json
import os
import sys
from pathlib import Path

from peers import PEERS, attempt
from plot import plot
from problems import SETS
from score import costs, table

from autopilot import whole_run


def peer_result(peer, problem, seed, cache):
    """The first seed gives the timings, so it is never taken from the cache."""
    path = cache and cache / f"{peer}.{problem.name}.{problem.budget}.{seed}.json"
    if path and seed and path.exists():
        return json.loads(path.read_text())
    result = attempt(peer, problem, seed)
    if path:
        cache.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result))
    return result


def compare(problem, seeds, cache):
    print(problem.name, file=sys.stderr)
    ours = [whole_run(problem, seed) for seed in seeds]
    return {"adda": ours} | {peer: [peer_result(peer, problem, seed, cache) for seed in seeds] for peer in PEERS}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cache", type=Path, help="keep the peers' curves in this folder, and reuse them")
    parser.add_argument("--plot", type=Path, help="draw the median curves in this image")
    parser.add_argument("--json", type=Path, help="write every curve to this file")
    arguments = parser.parse_args()
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    everything = []
    for name in arguments.sets:
        results = [(problem, compare(problem, range(arguments.seeds), arguments.cache)) for problem in SETS[name]]
        print(f"## Problems: {name}\n\n{table(results)}\n", flush=True)
        everything += results
    if arguments.json:
        arguments.json.write_text(json.dumps({problem.name: runs for problem, runs in everything}))
    print(f"## All\n\n{table(everything, each=False)}\n\n{costs(everything)}")
    if arguments.plot:
        plot(everything, arguments.plot)


if __name__ == "__main__":
    main()
