"""Times adda through its commands and its Python API, on runs of several sizes, beside Optuna."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage

from adda import AgenticRun
from adda.testing import ScriptedBackend, make_study

BIN = Path(sys.executable).parent
BATCH = """
import random, time
from adda import get_evaluator
evaluate = get_evaluator()
def timed(count):
    designs = [dict(x1=random.uniform(-5, 5), x2=random.uniform(-5, 5)) for _ in range(count)]
    began = time.perf_counter()
    evaluate.map(designs) if count > 1 else evaluate(designs[0])
    return (time.perf_counter() - began) / count
timed(1)
alone, size = sum(timed(1) for _ in range(49)) / 49, min(1000, {rows} // 2)
batches = [timed(min(size, left)) for left in range({rows} - 50, 0, -size)]
print("timed", alone, batches[0], batches[-1])
"""
DONE = ("Done", {"summary": "See the record.", "least_sure": "nothing", "friction": "nothing"})
# So that each run has exactly its number of rows.
EXACT = {"deterministic": True}
SETTINGS = {"hypothesis_ledger": False, "milestones_enabled": False, "verdict_validator": False}


def command(*words, repeats=3, exits=(0,)):
    """The least seconds of several tries, and the peak memory in MB."""
    tries = []
    for _ in range(repeats):
        began = time.perf_counter()
        with subprocess.Popen(words, stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        assert os.waitstatus_to_exitcode(status) in exits, words
        tries.append((time.perf_counter() - began, usage.ru_maxrss / 1024))
    return min(tries)


def play(study, rows=None):
    """Makes the rows or, given none, resumes. Prints seconds: each lap, and then the evaluations'."""
    laps, clock = [], [time.perf_counter()]

    def lap():
        laps.append(time.perf_counter() - clock[0])
        clock[0] = time.perf_counter()

    async def lead(agent):
        lap()
        if not rows:
            print(*laps, peak_memory())
            return
        await agent.Delegate(target="implementer", intent="Evaluate.")
        lap()
        await agent.Query(where="y < 10", sort_by="y", limit=5)
        lap()
        await agent.WriteCell(name="method", kind="markdown", source="Random designs.")
        await agent.call(*DONE)
        await agent.call(*DONE)
        lap()

    backend = ScriptedBackend(strategizer=lead, implementer=[("RunPython", {"code": BATCH.format(rows=rows)})])
    run = AgenticRun(study, backend=backend, resume_from=not rows, eval_budget=rows or 10**6, quiet=True).execute()
    if rows:
        assert (run.status, len(run.record.evaluations.rows)) == ("GATED", rows), run.record.outcome.reason
        print(*laps[2:], re.search(r"timed (.*)", backend.results("RunPython")[0])[1])


def peak_memory():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def played(*words):
    done = subprocess.run([sys.executable, __file__, "--play", *map(str, words)], stdout=subprocess.PIPE, check=True)
    return map(float, done.stdout.split())


def measure(folder, rows):
    study, adda = make_study(folder / str(rows), backend="autopilot", runtime=SETTINGS, evaluator=EXACT), BIN / "adda"
    query, gate, alone, first, last = played(study, rows)
    figures = {
        "an evaluation in the first batch": f"{first * 1000:.3f} ms",
        "an evaluation in the last batch": f"{last * 1000:.3f} ms",
        "an evaluation alone": f"{alone * 1000:.2f} ms",
        "Query": f"{query * 1000:.0f} ms",
        "the notebook gate and the review": f"{gate:.1f} s",
    }
    program = f"import adda; assert len(adda.load_run({str(study)!r}).record.evaluations.rows) == {rows}"
    for name, words in {
        "`adda status`": [adda, "status", study],
        "`load_run`": [sys.executable, "-c", program],
        "`adda export`": [adda, "export", study],
        "`adda view --html`": [adda, "view", study, "--html", folder / f"{rows}.html"],
        "`adda verify`": [adda, "verify", study],
    }.items():
        figures[name] = "{:.2f} s, {:.0f} MB".format(*command(*words, repeats=1 if "verify" in name else 3))
    figures["that page, until its chart is drawn"] = f"{page_seconds(folder / f'{rows}.html'):.2f} s"
    figures["resuming, until the agent's first turn"] = "{:.2f} s, {:.0f} MB".format(*played(study))
    return figures


def page_seconds(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path="/usr/bin/chromium") as browser:
        page, began = browser.new_page(), time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("canvas")
        return time.perf_counter() - began


def optuna_seconds(folder, trials=1000):
    def objective(trial):
        return (trial.suggest_float("x1", -5, 5) - 1) ** 2 + (trial.suggest_float("x2", -5, 5) + 2) ** 2

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    storage = JournalStorage(JournalFileBackend(str(folder / "journal")))
    study, began = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler()), time.perf_counter()
    study.optimize(objective, trials)
    return (time.perf_counter() - began) / trials


def main(folder, sizes):
    columns = [measure(folder, rows) for rows in sizes]
    print("| evaluations |", " | ".join(f"{rows:,}" for rows in sizes), "|\n|---|" + "---|" * len(sizes))
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")
    small = make_study(folder / "small", backend="autopilot", eval_budget=20)
    print(
        f"\n| | time |\n|---|---|\n| an Optuna trial with its journal file | {optuna_seconds(folder) * 1000:.2f} ms |"
    )
    for words in (["optuna", "--help"], ["adda", "--help"], ["adda", "doctor", small], ["adda", "run", small]):
        seconds, _ = command(BIN / words[0], *words[1:], repeats=5)
        print(f"| `{' '.join(words[:2])}`{', 20 evaluations' * ('run' in words)} | {seconds:.2f} s |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000])
    parser.add_argument("--play", nargs="+", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.play:
        play(arguments.play[0], *map(int, arguments.play[1:]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), arguments.sizes)
