"""Kills a run at random moments, resumes it, and checks that nothing was lost, paid for twice or left running."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from adda import load_run
from adda.testing import make_study

# It keeps its own account of each call, and leaves a detached process for adda to end.
EVALUATOR = """
import json, os, subprocess, time
from pathlib import Path
subprocess.Popen(["sleep", "600"], start_new_session=True)
def evaluate(x1, x2):
    with Path(__file__).with_name("calls").open("a") as calls:
        calls.write(json.dumps([os.path.basename(os.getcwd()), x1, x2]) + "\\n")
    time.sleep(os.urandom(1)[0] / 255 * 0.4)
    return (x1 - 1) ** 2 + (x2 + 2) ** 2
"""
BUDGET = 30
MARK = "OMP_FAULT_BENCHMARK"  # one of the few prefixes that confined code inherits


def adda(study, *words):
    command = [sys.executable, "-m", "adda", *words, study]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env={MARK: str(study)})


def survivors(study):
    found = psutil.process_iter(["environ"])
    return [process for process in found if (process.info["environ"] or {}).get(MARK) == str(study)]


def start(folder, seed):
    """The study, and its host once the first event is on the record."""
    study = make_study(
        folder, code=EVALUATOR, eval_budget=BUDGET, seed=seed, backend="autopilot", evaluator={"workers": 3}
    )
    host = adda(study, "run")
    while not any(b"\n" in record.read_bytes() for record in study.glob("runs/*/record.jsonl")):
        assert host.poll() is None, "the run did not start"
        time.sleep(0.002)
    return study, host


def undisturbed_seconds(folder):
    _, host = start(folder, 0)
    began = time.monotonic()
    assert host.wait() == 0
    return time.monotonic() - began


def kill_and_resume(folder, seed, delay):
    """What went wrong, and a tally of what happened. None if the run ended before it could be killed."""
    study, host = start(folder, seed)
    time.sleep(delay)
    host.kill()
    if host.wait() >= 0:
        return None
    psutil.wait_procs(survivors(study), timeout=10)
    faults = [f"left running: {process.cmdline()}" for process in survivors(study)]
    run_dir = next(study.glob("runs/*"))
    events = [json.loads(line) for line in (run_dir / "record.jsonl").read_text().split("\n")[:-1]]
    recorded = {event["data"]["id"] for event in events if event["kind"] == "evaluation.ended"}
    journals = [line for path in run_dir.glob("evals/.workers/*/*") for line in path.read_text().split("\n")[:-1]]
    saved = {name: result["outputs"] for name, _, result in map(json.loads, journals)}
    faults += ["a dead run is shown as RUNNING"] * (load_run(study).status == "RUNNING")

    code = adda(study, "run", "--resume").wait()
    faults += [f"the resumed run exited {code}"] * bool(code)
    faults += ["verify objects"] * bool(adda(study, "verify").wait())
    faults += [f"left running after the resume: {process.cmdline()}" for process in survivors(study)]
    rows = load_run(study).record.evaluations.by_id
    calls = [json.loads(line) for line in (study / "workspace/calls").read_text().splitlines()]
    faults += [f"{name} was saved, and lost" for name, outputs in saved.items() if rows[name].outputs != outputs]
    faults += [f"{name} was recorded, and lost" for name in recorded if rows[name].state != "ok"]
    faults += [f"{name} is not on the record" for name, *x in calls if [*rows[name].inputs.values()] != x]
    faults += [f"{name} was called twice" for name, n in Counter(call[0] for call in calls).items() if n > 1]
    # Autopilot's datagenerator repeats the best design on purpose.
    searches = {name for name, each in load_run(study).record.delegations.items() if each.target == "implementer"}
    faults += [
        f"{name} repeats {row.repeats}" for name, row in rows.items() if row.repeats and row.delegation in searches
    ]
    faults += ["the budget was passed"] * (len(rows) > BUDGET)
    tally = Counter(row.state for row in rows.values()) + Counter(adopted=len(saved.keys() - recorded))
    return faults, tally + Counter([f"killed after {events[-1]['kind'].split('.')[0]}"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--within", type=float, help="seconds after the first event; by default a whole run's length")
    arguments = parser.parse_args()
    moments, total, kills, failed = random.Random(arguments.seed), Counter(), 0, 0
    with tempfile.TemporaryDirectory() as folder:
        length = arguments.within or undisturbed_seconds(Path(folder))
    while kills < arguments.kills:
        with tempfile.TemporaryDirectory() as folder:
            delay = moments.uniform(0, length)
            if outcome := kill_and_resume(Path(folder).resolve(), kills, delay):
                faults, tally = outcome
                kills, failed, total = kills + 1, failed + bool(faults), total + tally
                print(f"kill {kills} at {delay:.2f} s: {'; '.join(faults) or 'no fault'}", flush=True)
    print(f"{kills} kills within {length:.1f} s, {failed} with a fault. {dict(sorted(total.items()))}")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
