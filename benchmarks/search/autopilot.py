"""adda's attempt at a problem: a whole `adda run --backend autopilot`, in a process of its own."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import yaml
from problems import PROBLEMS
from trial import Trial

EVALUATOR = """\
import sys
sys.path.insert(0, {here!r})
from autopilot import evaluator
evaluate = evaluator({name!r}, {seed}, {log!r})
"""


def evaluator(name, seed, log):
    """Runs in adda's worker. It scores evaluations as the peers' are scored, and reads the host's CPU clock.

    The host is the parent of the worker's keeper.
    """
    trial, host, clock = Trial(PROBLEMS[name], seed), psutil.Process().parents()[1], []

    def evaluate(**design):
        clock.append(sum(host.cpu_times()[:2]))
        outputs = trial.evaluate(design)
        seconds = (clock[-1] - clock[0]) / max(1, len(clock) - 1)
        Path(log).write_text(json.dumps({"curve": trial.curve, "seconds": seconds}))
        if outputs is None:
            raise RuntimeError("The solver diverged.")
        return outputs

    return evaluate


def whole_run(problem, seed):
    with tempfile.TemporaryDirectory() as folder:
        study, log = Path(folder) / "study", Path(folder) / "trial.json"
        config = {
            "seed": seed,
            "eval_budget": problem.budget,
            "design_space": {
                name: v.model_dump(mode="json", exclude_defaults=True) for name, v in problem.space.items()
            },
            "objective": problem.objective.model_dump(mode="json", exclude_defaults=True),
            "evaluator": {"entrypoint": "evaluator.py:evaluate", "output_names": [*problem.objective.columns.values()]},
        }
        study.mkdir()
        (study / "PROBLEM_STATEMENT.md").write_text("Minimise f.")
        (study / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        code = EVALUATOR.format(here=str(Path(__file__).resolve().parent), name=problem.name, seed=seed, log=str(log))
        (study / "evaluator.py").write_text(code)

        before = children_seconds()
        command = [sys.executable, "-m", "adda", "run", study, "--backend", "autopilot"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 3):
            raise RuntimeError(f"{problem.name}, seed {seed}:\n{done.stdout}{done.stderr}")
        status = json.loads(next(study.glob("runs/*/run_status.json")).read_text())
        result = json.loads(log.read_text())
    curve = result["curve"]
    if len(curve) != status["evaluations"]["total"]:
        raise RuntimeError(f"{problem.name}, seed {seed}: the record and the evaluator disagree on the count.")
    curve += curve[-1:] * (problem.budget - len(curve))
    return result | {"status": status["status"], "whole_seconds": children_seconds() - before}


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
