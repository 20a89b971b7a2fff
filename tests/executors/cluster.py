"""A study whose evaluations can be held, and a run in which a cluster's worker is killed."""

import asyncio
import os
import signal

import psutil

from adda.testing import make_study
from kit import CLOSE, alone, evaluate, is_gone, until

# It logs each call with its process, and a design with x1 = 0 waits for as long as the file `hold` exists.
CODE = """
import os, time
from pathlib import Path
here = Path(__file__).parent
def evaluate(x1, x2):
    with (here / "calls").open("a") as log:
        print(Path.cwd().name, os.getpid(), file=log)
    while x1 == 0 and (here / "hold").exists():
        time.sleep(0.02)
    time.sleep(99 * (x1 == 5))
    return x1
"""


def calls(study):
    path = study / "workspace/calls"
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def dask_worker_of(pid):
    return next(each for each in psutil.Process(int(pid)).parents() if "dask_worker" in " ".join(each.cmdline()))


def survives_a_killed_worker(folder, executor, inspect=lambda worker: None, held=2, timeout=None):
    study = make_study(folder, code=CODE, executor=executor, evaluator={"timeout": timeout})
    (hold := study / "workspace/hold").touch()

    def kill_one():
        until(lambda: len(calls(study)) == held, 200)
        inspect(worker := dask_worker_of(calls(study)[0][1]))
        os.kill(worker.pid, signal.SIGKILL)
        until(lambda: is_gone(calls(study)[0][1]))
        hold.unlink()

    async def lead(agent):
        batch = agent.Evaluate(
            designs=[*({"x1": 0, "x2": n / 10} for n in range(held)), *evaluate(1, 2, 3)[1]["designs"]]
        )
        await asyncio.gather(batch, asyncio.to_thread(kill_one))
        for call in CLOSE:
            await agent.call(*call)

    played = alone(study, lead)
    states = [row.state for row in played.rows]

    assert played.status == "GATED", played.reason
    assert (states.count("ok"), played.run.record.budget.spent) == (held + 3, held + 3)
    assert all("worker was lost" in row.reason for row in played.rows if row.state != "ok")
    assert states.count("infrastructure") >= 1
    assert len({name for name, _ in calls(study)}) == len(calls(study))
    assert {name for name, _ in calls(study)} <= {row.id for row in played.rows}
    until(lambda: all(is_gone(pid) for _, pid in calls(study)))
    return played
