"""Runs a study as a child process, with a deadline that is kept from outside."""

import contextlib
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from adda.errors import RunError, StudyError
from adda.plan.plugins import load_plugins
from adda.record.views import CORE_VIEWS, write_views
from adda.run.folder import LOCK, host_name, read_lock
from adda.run.resume import taking_over
from adda.run.stored import Run, read_record
from adda.run.verification import stored_team
from adda.sandbox.processes import kept
from adda.study.study import RUNS

DEADLINE = 124
_SECONDS_TO_CLOSE = 4


def watch(study_dir: Path, arguments: Sequence[str], seconds: float) -> tuple[int, Run | None]:
    """The exit code and, if its host had to be killed, the run. No process that the run started is left."""
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: received.append(number))
    deadline, hosts = time.monotonic() + seconds, list[psutil.Process]()
    command = kept([sys.executable, "-P", "-m", "adda", "run", *arguments])
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True) as keeper:
        while keeper.poll() is None and not received and time.monotonic() < deadline:
            hosts = hosts or psutil.Process(keeper.pid).children()
            time.sleep(0.05)
        if (code := keeper.returncode) is None:
            code = 128 + received[0] if received else DEADLINE
            # The host alone first, so that it can record what its workers have finished.
            with contextlib.suppress(psutil.Error, subprocess.TimeoutExpired):
                for host in hosts:
                    host.terminate()
                    keeper.wait(_SECONDS_TO_CLOSE)
            keeper.terminate()
    reason = "the watchdog killed it at its deadline" if code == DEADLINE else None
    names = {host_name(host.pid) for host in hosts}
    for lock in sorted(study_dir.glob(f"{RUNS}/*/{LOCK}"), reverse=True):
        if read_lock(lock.parent)[0] in names:
            return (code if code >= 0 else 128 - code), _close_if_open(lock.parent, reason)
    return (code if code >= 0 else 128 - code), None


def _close_if_open(run_dir: Path, reason: str | None) -> Run | None:
    with contextlib.suppress(StudyError, RunError, OSError):
        if read_record(run_dir).outcome.status == "RUNNING":
            with taking_over(run_dir, reason) as writer:
                write_views(CORE_VIEWS, writer.record, run_dir)
                write_views(stored_team(writer.record, load_plugins()).views, writer.record, run_dir)
                return Run(run_dir, writer.record)
    return None
