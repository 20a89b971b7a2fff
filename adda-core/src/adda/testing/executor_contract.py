"""What every executor must do, as a pytest class to inherit from."""

import asyncio
import socket
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from adda.run.agentic_run import AgenticRun
from adda.testing.solo import evaluating
from adda.testing.studies import make_study

# It logs each call, and `x2` says how the call behaves.
_EVALUATOR = """
import os, socket, subprocess, time
from pathlib import Path
here = Path(__file__).parent
def evaluate(x1, x2):
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    with (here / "calls").open("a") as log:
        print(x1, socket.gethostname(), os.getpid(), child.pid, file=log)
    Path("left.txt").write_text(str(x1))
    if x2 == 1:
        os._exit(3)
    if x2 == 2:
        time.sleep(600)
    while x2 == 3 and len((here / "calls").read_text().splitlines()) < 2:
        time.sleep(0.02)
    return x1
"""
_WORKS, _CRASHES, _HANGS, _WAITS_FOR_ANOTHER = range(4)


class ExecutorContract:
    """What every executor must do. Subclass it as `TestSomething`, and set `executor`.

    `executor` is the config's block of that name, for at least two evaluations at a time. `plugins` holds your
    plugin's module if it is not installed. `seconds` is ample time to start a worker.
    """

    executor: Mapping[str, Any]
    plugins: Sequence[object] = ()
    seconds: float = 20

    def _prepare(self, tmp_path: Path, *behaviours: int, timeout: float | None = None, **config: Any) -> AgenticRun:
        evaluator = {"workers": 2, "timeout": timeout}
        study = make_study(tmp_path / "a study", code=_EVALUATOR, executor=dict(self.executor), evaluator=evaluator)
        designs = [{"x1": place, "x2": behaviour} for place, behaviour in enumerate(behaviours)]
        return evaluating(study, designs, plugins=self.plugins, overrides=config)

    def _states(self, tmp_path: Path, *behaviours: int, **settings: Any) -> list[str]:
        """Each design's state, once the run has called each just once and has left no process on this machine."""
        run = self._prepare(tmp_path, *behaviours, **settings).execute()
        rows = sorted(run.record.evaluations.rows, key=lambda row: row.inputs["x1"])
        calls = [line.split() for line in (tmp_path / "a study/workspace/calls").read_text().splitlines()]
        assert sorted(float(x1) for x1, *_ in calls) == [row.inputs["x1"] for row in rows], run.reason
        for row in (row for row in rows if row.state == "ok"):
            assert row.outputs == {"y": row.inputs["x1"]}
            assert (run.run_dir / "evals" / row.id / "left.txt").exists(), "the worker did not see the run's folder"
        started = [int(pid) for _, machine, *pids in calls if machine == socket.gethostname() for pid in pids]
        deadline = time.monotonic() + self.seconds
        while left := list(filter(_is_running, started)):
            assert time.monotonic() < deadline, f"these processes outlived the run: {left}"
            time.sleep(0.05)
        return [row.state for row in rows]

    def test_it_says_how_many_slots_it_has_without_starting_a_process(self, tmp_path: Path) -> None:
        plan, before = self._prepare(tmp_path).plan(), psutil.Process().children(recursive=True)
        assert asyncio.run(plan.executor.slots(plan.study, plan.executor_config)) >= 2
        assert {*psutil.Process().children(recursive=True)} <= {*before}

    def test_it_runs_each_design_once_and_two_at_a_time(self, tmp_path: Path) -> None:
        states = self._states(tmp_path, _WAITS_FOR_ANOTHER, *[_WORKS] * 4, timeout=self.seconds)
        assert states == ["ok"] * 5

    def test_a_crash_or_a_hang_costs_only_that_design(self, tmp_path: Path) -> None:
        states = self._states(tmp_path, _WORKS, _CRASHES, _HANGS, _WORKS, timeout=self.seconds / 4)
        assert states == ["ok", "failed", "timeout", "ok"]

    def test_an_evaluation_that_is_still_running_ends_with_the_run(self, tmp_path: Path) -> None:
        assert self._states(tmp_path, _HANGS, budget=self.seconds / 2) == ["interrupted"]


def _is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
