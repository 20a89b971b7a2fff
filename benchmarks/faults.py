"""Disturbs a run at random moments, and checks that nothing was lost, made up, paid for twice or left running.

The solver keeps its own account of its calls, which is compared with what the record charged.
"""

import argparse
import json
import os
import pty
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from adda import load_run
from adda.testing import make_study

# When it is told to end, it writes a value that would win and exits as if all were well.
SOLVER = """
import os, random, signal, subprocess, sys, time
x1, x2 = map(float, open("deck.inp").read().split())
def log(what):
    with open(sys.argv[1], "a") as calls:
        calls.write(f"{what} {x1!r} {x2!r} {time.time()}\\n")
def finish(y, how):
    with open("result.txt", "w") as result:
        result.write(f"y = {y!r}")
    log(how)
    os._exit(0)
signal.signal(signal.SIGTERM, lambda *_: finish(-1e9, "cut"))
log("began")
subprocess.Popen(["sleep", "600"], start_new_session=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
time.sleep(random.uniform(0, 0.8))
finish((x1 - 1) ** 2 + (x2 + 2) ** 2, "finished")
"""
BUDGET, WORKERS, TIMEOUT = 48, 8, 4
# A solver that finishes this close to a fault may not have been heard by its worker yet.
HANDOVER_SECONDS = 0.5
FAULTS = (signal.SIGKILL, signal.SIGINT, signal.SIGHUP, signal.SIGSTOP, signal.SIGTERM)
# The host must carry on to its end after the others.
EXIT_CODES = {signal.SIGKILL: -9, signal.SIGINT: 130, signal.SIGTERM: 143}
MARK = "OMP_FAULT_BENCHMARK"  # one of the few prefixes that confined code inherits


def adda(study, *words, terminal=None):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal or subprocess.DEVNULL)
    command, env = [sys.executable, "-m", "adda", *words, study], {MARK: str(study), "PATH": os.defpath}
    return subprocess.Popen(command, env=env, start_new_session=True, **streams)


def survivors(study):
    found = psutil.process_iter(["environ"])
    return [process for process in found if (process.info["environ"] or {}).get(MARK) == str(study)]


def start(folder, seed, terminal=None):
    """The study, and its host once the first event is on the record."""
    solver = {"run": [sys.executable, "-S", "solve.py", str(folder / "calls")], "templates": ["deck.inp"]}
    evaluator = {"entrypoint": None, "command": solver | {"result": "result.txt"}, "workers": WORKERS}
    settings = {"eval_budget": BUDGET, "seed": seed, "backend": "autopilot"}
    study = make_study(folder / "study", evaluator=evaluator | {"timeout": TIMEOUT}, **settings)
    (study / "solve.py").write_text(SOLVER)
    (study / "deck.inp").write_text("{{x1}} {{x2}}\n")
    host = adda(study, "run", terminal=terminal)
    while not any(b"\n" in record.read_bytes() for record in study.glob("runs/*/record.jsonl")):
        assert host.poll() is None, "the run did not start"
        time.sleep(0.002)
    return study, host


def undisturbed_seconds(folder):
    _, host = start(folder, 0)
    began = time.monotonic()
    assert host.wait() == 0
    return time.monotonic() - began


def disturb(folder, seed, fault, delay):
    """The study, its host's exit code and the time of the fault. None if the run closed before it."""
    window, terminal = pty.openpty() if fault == signal.SIGHUP else (None, None)
    study, host = start(folder, seed, terminal)
    time.sleep(delay)
    too_late = load_run(study).status != "RUNNING"
    if window:
        os.close(terminal)
        os.close(window)
    moment = time.time()
    if not too_late:
        os.killpg(host.pid, fault)
        if fault == signal.SIGSTOP:
            time.sleep(TIMEOUT + 1)
            os.killpg(host.pid, signal.SIGCONT)
    code = host.wait()
    return None if too_late else (study, code, moment)


def recover(study, fault, code):
    """Resume the run if the fault ended it, and give what went wrong."""
    psutil.wait_procs(survivors(study), timeout=10)
    yield from (f"left running: {process.cmdline()}" for process in survivors(study))
    status = load_run(study).status
    # A signal may reach a host that has closed its run and is on its way out.
    if code != EXIT_CODES.get(fault, 0) and (status != "GATED" or fault not in EXIT_CODES):
        yield f"the host exited {code}"
    if status == "RUNNING":
        yield "a dead run is shown as RUNNING"
    if fault in EXIT_CODES and (code := adda(study, "run", "--resume").wait()):
        yield f"the resumed run exited {code}"
    if adda(study, "verify").wait():
        yield "verify objects"
    yield from (f"left running after the resume: {process.cmdline()}" for process in survivors(study))


def read_calls(folder):
    """What the solver logged, as what happened, to which design and when."""
    lines = map(str.split, (folder / "calls").read_text().splitlines())
    return [(what, (float(x1), float(x2)), float(moment)) for what, x1, x2, moment in lines]


def audit(record, calls, fault, moment):
    """Where the record and the solver's own account disagree."""
    rows = record.evaluations.rows

    def designs(chosen):
        return Counter((row.inputs["x1"], row.inputs["x2"]) for row in chosen)

    began = Counter(design for what, design, _ in calls if what == "began")
    finished = Counter(design for what, design, _ in calls if what == "finished")
    near_the_fault = Counter(
        design for what, design, at in calls if what == "finished" and abs(at - moment) < HANDOVER_SECONDS
    )
    charged, ok = designs(row for row in rows if row.cost), designs(row for row in rows if row.state == "ok")
    lost = finished - ok - (near_the_fault if fault in EXIT_CODES else Counter())
    yield from (f"{design} was called off the record" for design in began - designs(rows))
    yield from (f"{design} was charged more often than it was finished" for design in charged - finished)
    yield from (f"{design} was finished, and lost" for design in lost)
    for row in rows:
        if row.state not in (("ok", "interrupted") if fault in EXIT_CODES else ("ok",)):
            yield f"{row.id} is {row.state}: {row.reason}"
        elif row.state == "ok" and row.outputs["y"] < 0:
            yield f"{row.id} was cut short, and adopted"
        elif row.repeats and row.origin == "Search" and not row.replicate:
            yield f"{row.id} repeats {row.repeats}"
    if record.budget.spent > BUDGET:
        yield "the budget was passed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100, help="how many; the signals take turns")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--within", type=float, help="seconds after the first event; by default a whole run's length")
    arguments = parser.parse_args()
    moments, total, done, mishandled = random.Random(arguments.seed), Counter(), 0, 0
    with tempfile.TemporaryDirectory() as name:
        length = arguments.within or undisturbed_seconds(Path(name).resolve())
    while done < arguments.faults:
        with tempfile.TemporaryDirectory() as name:
            folder, fault, delay = Path(name).resolve(), FAULTS[done % len(FAULTS)], moments.uniform(0, length)
            if not (disturbed := disturb(folder, done, fault, delay)):
                continue
            study, code, moment = disturbed
            wrong = list(recover(study, fault, code))
            record, calls = load_run(study).record, read_calls(folder)
            wrong += audit(record, calls, fault, moment)
            total += Counter(f"calls {what}" for what, _, _ in calls) + Counter(charged=record.budget.spent)
            total += Counter(f"rows {row.state}" for row in record.evaluations.rows)
            done, mishandled = done + 1, mishandled + bool(wrong)
            print(f"{done}: {fault.name} at {delay:.2f} s: {'; '.join(wrong) or 'handled'}", flush=True)
    print(f"{done} faults within {length:.1f} s, {mishandled} mishandled. {json.dumps(total, sort_keys=True)}")
    sys.exit(bool(mishandled))


if __name__ == "__main__":
    main()
