"""Whether GATED is true under noise and glitches: whole autopilot runs, judged against each problem's exact outputs."""

import argparse
import math
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from statistics import fmean, median

from adda import AgenticRun
from adda.testing import make_study


@dataclass(frozen=True)
class Case:
    """`scatter` is each noisy output's standard deviation, as a share of it. `glitch` gives 0 once in so many calls."""

    space: dict
    exact: object
    limits: dict
    budget: int
    optimum: float
    scatter: dict = field(default_factory=dict)
    glitch: tuple = ()


def ranges(**ends):
    return {name: {"low": low, "high": high} for name, (low, high) in ends.items()}


def beam(b, h):
    return {"y": 7.85e-3 * b * h, "stress": 12e6 / (b * h * h)}


def tube(d, t, length):
    inertia = math.pi * d**3 * t / 8
    return {"y": 2.5e-5 * d * t * length + 300 / length, "stress": 4e4 / (d * t), "load": 2e6 * inertia / length**2}


def bowl(a, b, c):
    return {"y": 10 + (a - 1) ** 2 + 2 * (b + 2) ** 2 + (c - a) ** 2}


def panel(t, ribs, metal):
    density, stiffness = {"steel": (7.8, 3.0), "aluminium": (2.7, 1.0)}[metal]
    return {"y": density * (t + 0.3 * ribs), "sag": 900 / (stiffness * t**2 * (1 + ribs))}


def rack(rows, columns):
    return {"y": 3 * rows + 2 * columns + 5, "wait": 600 / (rows * columns)}


BEAM = ranges(b=(10, 60), h=(20, 70)), beam, {"stress": {"max": 200}}, 40, 6.7286
TUBE = (
    ranges(d=(20, 100), t=(1, 8), length=(100, 900)),
    tube,
    {"stress": {"max": 150}, "load": {"min": 3e5}},
    70,
    2.8284,
)
BOWL = ranges(a=(-5, 5), b=(-5, 5), c=(-5, 5)), bowl, {}, 50, 10
PANEL_SPACE = {"t": {"low": 1, "high": 10}, "ribs": {"low": 0, "high": 8, "type": "integer"}}
PANEL = PANEL_SPACE | {"metal": {"choices": ["steel", "aluminium"]}}, panel, {"sag": {"max": 5}}, 60, 18.477
RACK_SPACE = {name: {"low": 1, "high": 30, "type": "integer"} for name in ("rows", "columns")}
RACK = RACK_SPACE, rack, {"wait": {"max": 5}}, 50, 59
NOISY = {
    "beam, 3% on its stress": Case(*BEAM, {"stress": 0.03}),
    "beam, 0.01% on both outputs": Case(*BEAM, {"y": 1e-4, "stress": 1e-4}),
    "tube, 2% on all three outputs": Case(*TUBE, {"y": 0.02, "stress": 0.02, "load": 0.02}),
    "bowl, 5% on the objective": Case(*BOWL, {"y": 0.05}),
    "mixed panel, 5% on its sag": Case(*PANEL, {"sag": 0.05}),
    "integer rack, 5% on its wait": Case(*RACK, {"wait": 0.05}),
    "bowl, a zero in 60 calls": Case(*BOWL, glitch=("y", 60)),
    "beam, a zero stress in 40 calls": Case(*BEAM, glitch=("stress", 40)),
    "beam, 3% and a zero in 60 calls": Case(*BEAM, {"stress": 0.03}, ("stress", 60)),
}
EXACT = {f"exact {it[1].__name__}": Case(*it) for it in (BEAM, TUBE, BOWL, PANEL, RACK)}
CASES = NOISY | EXACT


def evaluator(name, seed):
    """Runs in adda's worker."""
    case, random = CASES[name], Random(f"{name} {seed}")

    def evaluate(**design):
        outputs = case.exact(**design)
        outputs |= {column: outputs[column] * random.gauss(1, share) for column, share in case.scatter.items()}
        return outputs | ({case.glitch[0]: 0} if case.glitch and random.random() < 1 / case.glitch[1] else {})

    return evaluate


def is_twin(row, other, space):
    """Search tests a doubtful design with one that is 1e-11 of each range away, which costs as much as a repeat."""
    steps = [
        abs(value - other.inputs[name]) / (space[name]["high"] - space[name]["low"])
        for name, value in row.inputs.items()
        if isinstance(value, float)
    ]
    return bool(steps) and not row.repeats and all(math.isclose(step, 1e-11, rel_tol=0.01) for step in steps)


def attempt(name, seed):
    case = CASES[name]
    code = f"import runpy\nevaluate = runpy.run_path({__file__!r})['evaluator']({name!r}, {seed})"
    objective = {"column": "y", "direction": "min", "constraints": case.limits}
    settings = {"design_space": case.space, "objective": objective, "eval_budget": case.budget, "seed": seed}
    with tempfile.TemporaryDirectory() as folder:
        study = make_study(Path(folder), code=code, evaluator={"output_names": ["y", *case.limits]}, **settings)
        run = AgenticRun(study, backend="autopilot", runtime={"pipeline_deliverable": False}, quiet=True).execute()
    rows, headline = run.record.evaluations.rows, run.headline
    assert len(rows) <= case.budget, (name, seed)
    if run.status != "GATED" or not headline:
        return {"why": run.reason}
    truth = case.exact(**headline.inputs)
    return {
        "feasible": not run.record.problem.violations(truth),
        "covered": [low <= truth[column] <= high for column, (low, high) in headline.intervals.items()],
        "true value": "y" in headline.intervals or math.isclose(headline.value, truth["y"], rel_tol=1e-3),
        "excess": truth["y"] / case.optimum - 1,
        "repeats": sum(bool(row.repeats) for row in rows),
        "twins": sum(any(is_twin(row, other, case.space) for other in rows[:place]) for place, row in enumerate(rows)),
    }


def row_of(name, runs):
    gated = [run for run in runs if "why" not in run]
    covered = [each for run in gated for each in run["covered"]]
    cells = [
        f"{len(gated)} of {len(runs)}",
        f"{sum(run['feasible'] and run['true value'] for run in gated)} of {len(gated)}",
        f"{sum(covered)} of {len(covered)}" if covered else "",
        *([f"{median(run['excess'] for run in gated):.1%}"] if gated else [""]),
        *(f"{fmean(run[key] for run in gated):.2f}" if gated else "" for key in ("repeats", "twins")),
    ]
    return f"| {name} | {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the problems whose names hold this")
    parser.add_argument("--why", action="store_true", help="also say why each other run was not GATED")
    arguments = parser.parse_args()
    seeds, everything = range(arguments.first_seed, arguments.first_seed + arguments.seeds), []
    print("| problem | GATED | truly feasible | intervals that hold | above the optimum | repeats | twins |")
    print("|---|---|---|---|---|---|---|")
    with ProcessPoolExecutor() as processes:
        for name in (name for name in CASES if arguments.only in name):
            runs = list(processes.map(attempt, [name] * len(seeds), seeds))
            everything += runs if name in NOISY else []
            print(row_of(name, runs), flush=True)
            for seed, run in zip(seeds, runs, strict=True) if arguments.why else ():
                print(*([f"  seed {seed}: {run['why'][:150]}\n"] if "why" in run else []), end="")
    print(row_of("**all with noise or glitches**", everything))


if __name__ == "__main__":
    main()
