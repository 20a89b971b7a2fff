"""What the world does to an honest run: signals, a suspended host, a closed terminal. No work is lost or made up."""

import os
import pty
import shlex
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from adda import AgenticRun, load_run, verify
from adda.testing import make_study
from kit import CLOSE, LEAN, PAIR, SOLO, adda, alone, command, evaluate, is_gone, until

# Each call is logged. From the third on, a call waits for as long as the file `hold` exists.
HELD = """
import atexit, os, signal, time
from pathlib import Path
here = Path(__file__).parent
log = (here / f"log-{os.getpid()}").open("w")
atexit.register(lambda: time.sleep(0.3) or (here / f"returned-{os.getpid()}").touch())
told_to_stop = []
def evaluate(x1, x2):
    print(x1, file=log)
    with (here / "calls").open("a") as calls:
        print(x1, x2, file=calls)
    SETUP
    if len((here / "calls").read_text().splitlines()) >= 3:
        (here / f"held-{os.getpid()}").touch()
        while (here / "hold").exists():
            if told_to_stop:
                return -1e9
            time.sleep(0.02)
    return (x1 - 1) ** 2 + (x2 + 2) ** 2
"""
RETURNS_EARLY = "signal.signal(signal.SIGTERM, lambda *_: told_to_stop.append(1))"
# As a compiled library's handler would, this one does not tell Python of the signal.
RETURNS_EARLY_UNSEEN = f"{RETURNS_EARLY}; signal.set_wakeup_fd(-1)"
BUDGET = 10
RESUME = {"resume_from": True}


def held(folder, setup="", **evaluator):
    settings = {"eval_budget": BUDGET, "runtime": LEAN, "backend": "autopilot", "evaluator": evaluator}
    study = make_study(folder, code=HELD.replace("SETUP", setup), **settings)
    (study / "workspace/hold").touch()
    return study


@contextmanager
def running(study, *words, module="adda", workers=1, **streams):
    """The process, once each worker is held. All that it started must be gone afterwards."""
    streams = streams or {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command(study, *words, module=module), **streams) as process:
        try:
            until(lambda: len(list(study.glob("workspace/held-*"))) == workers)
            descendants = psutil.Process(process.pid).children(recursive=True)
            yield process, descendants
        finally:
            process.kill()
    until(lambda: all(is_gone(each.pid) for each in descendants), 15)


def release(study):
    (study / "workspace/hold").unlink()


def rows(study):
    return [(row.state, row.cost) for row in load_run(study).record.evaluations.rows]


def calls(study):
    return len((study / "workspace/calls").read_text().splitlines())


def signal_all(processes, number):
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            each.send_signal(number)


class TestAResultThatWasCutShort:
    @pytest.mark.parametrize(
        ("number", "setup"),
        [(signal.SIGINT, RETURNS_EARLY), (signal.SIGINT, RETURNS_EARLY_UNSEEN), (signal.SIGKILL, RETURNS_EARLY_UNSEEN)],
        ids=range(3),
    )
    def test_is_neither_adopted_nor_charged(self, tmp_path, number, setup):
        with running(study := held(tmp_path, setup)) as (host, _):
            host.send_signal(number)
            host.wait()
        release(study)
        run = AgenticRun(study, quiet=True, **RESUME).execute()

        assert rows(study)[:3] == [("ok", 1), ("ok", 1), ("interrupted", 0)]
        assert run.headline.value >= 0
        assert run.record.budget.spent == calls(study) - 1 == BUDGET

    def test_is_not_adopted_when_a_scheduler_signals_the_worker_first(self, tmp_path):
        with running(study := held(tmp_path, RETURNS_EARLY)) as (host, descendants):
            descendants[-1].terminate()
            time.sleep(0.2)
            host.terminate()
            host.wait()

        assert rows(study) == [("ok", 1), ("ok", 1), ("interrupted", 0)]

    def test_by_the_timeout_stays_a_timeout(self, tmp_path):
        played = alone(held(tmp_path, RETURNS_EARLY_UNSEEN, timeout=1), [evaluate(1, 2, 3), *CLOSE])

        assert [(row.state, row.cost) for row in played.rows[:3]] == [("ok", 1), ("ok", 1), ("timeout", 1)]

    def test_by_an_agents_cancel_is_charged(self, tmp_path):
        study = held(tmp_path, RETURNS_EARLY)

        async def lead(agent):
            await agent.call("Delegate", {"target": "hand", "intent": "Work.", "wait": False})
            while not any(study.glob("workspace/held-*")):
                await agent.call("Wait", {"delegation_id": "D001", "timeout": 0.1})
            await agent.call("Cancel", {"delegation_id": "D001"})

        alone(study, lead, PAIR, hand=[evaluate(1, 2, 3)])

        assert rows(study) == [("ok", 1), ("ok", 1), ("interrupted", 1)]

    def test_by_the_backstop_is_free(self, tmp_path):
        alone(study := held(tmp_path), [evaluate(1, 2, 3)], options={"budget": 1.5})

        assert rows(study) == [("ok", 1), ("ok", 1), ("interrupted", 0)]


def test_an_evaluator_may_end_its_own_children_with_sigterm(tmp_path):
    code = """
    import multiprocessing, time
    def evaluate(x1, x2):
        with multiprocessing.get_context("fork").Pool(1) as pool:
            pool.apply_async(time.sleep, [60])
            time.sleep(0.2)
        return x1
    """
    assert alone(make_study(tmp_path, code=code), [evaluate(1), *CLOSE]).rows[0].state == "ok"


@pytest.mark.parametrize("with_its_workers", [False, True])
def test_a_suspension_longer_than_the_timeout_times_nothing_out(tmp_path, with_its_workers):
    with running(study := held(tmp_path, workers=3, timeout=4), workers=3) as (host, descendants):
        suspended = [psutil.Process(host.pid), *(descendants if with_its_workers else ())]
        signal_all(suspended, signal.SIGSTOP)
        if not with_its_workers:
            release(study)
        time.sleep(4.5)
        signal_all(suspended, signal.SIGCONT)
        if with_its_workers:
            time.sleep(0.3)
            release(study)
        assert host.wait() == 0

    assert rows(study) == [("ok", 1)] * calls(study)


@pytest.mark.parametrize(("module", "hung_up"), [("adda", True), ("adda", False), ("adda.watchdog", True)])
def test_a_run_carries_on_to_its_end_when_its_terminal_closes(tmp_path, monkeypatch, module, hung_up):
    """A shell passes SIGHUP on to each job's process group, unless that job was disowned."""
    monkeypatch.setenv("TERM", "xterm")
    window, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal, "start_new_session": True}
    with running(study := held(tmp_path), "--budget", "1h", module=module, **streams) as (host, _):
        os.close(terminal)
        os.close(window)
        if hung_up:
            os.killpg(host.pid, signal.SIGHUP)
        time.sleep(0.5)
        release(study)
        assert host.wait() == 0

    assert rows(study) == [("ok", 1)] * BUDGET
    assert verify(study).findings == []


def test_a_new_run_after_a_crash_first_says_how_to_resume_the_old_one(tmp_path):
    with running(study := held(tmp_path / "my study")):
        crashed = load_run(study).run_dir
    release(study)
    said = adda("run", study).stdout.splitlines()

    assert "can be resumed" in said[0]
    assert adda(*shlex.split(said[2])[1:]).returncode == 0
    assert load_run(crashed).status == "GATED"
    assert "can be resumed" not in adda("run", study).stdout


def test_a_resume_reads_a_prior_table_as_it_now_stands(tmp_path):
    study, table = make_study(tmp_path, prior=["old.csv"]), tmp_path / "old.csv"

    def resumed(**options):
        record = alone(study, CLOSE, options=RESUME | options).run.record
        return [row.outputs["y"] for row in record.evaluations.prior], [e.kind for e in record.events].count("prior")

    table.write_text("x1,x2,y\n1,1,10\n2,2,20\n3,3,30\n")
    alone(study, CLOSE)
    assert resumed() == ([10, 20, 30], 1)
    table.write_text("x1,x2,y\n1,1,10\n2,2,21\n4,4,40\n5,5,50\n")
    assert resumed() == ([10, 21, 40, 50], 2)
    table.unlink()
    assert resumed() == ([10, 21, 40, 50], 2)
    assert resumed(prior=[]) == ([], 3)
    assert verify(study, graph=SOLO).findings == []


class TestAnEvaluatorTidiesUp:
    def check(self, study):
        logs = list(study.glob("workspace/log-*"))
        assert sum(len(log.read_text().splitlines()) for log in logs) == calls(study)
        assert len(list(study.glob("workspace/returned-*"))) == len(logs)

    def test_at_the_end_of_a_run(self, tmp_path):
        release(study := held(tmp_path))
        alone(study, [evaluate(1, 2, 3), *CLOSE])
        self.check(study)

    def test_after_a_timeout(self, tmp_path):
        alone(study := held(tmp_path, timeout=1), [evaluate(1, 2, 3), *CLOSE])
        self.check(study)

    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
    def test_when_the_host_is_ended(self, tmp_path, number):
        with running(study := held(tmp_path)) as (host, _):
            host.send_signal(number)
            host.wait()
        self.check(study)

    def test_but_cannot_keep_the_run_from_ending(self, tmp_path):
        code = "import atexit, time\natexit.register(time.sleep, 600)\ndef evaluate(x1, x2): return x1"
        began = time.monotonic()

        assert alone(make_study(tmp_path, code=code), [evaluate(1), *CLOSE]).status == "GATED"
        assert time.monotonic() - began < 60


@pytest.mark.parametrize(
    ("end", "state"), [("ctypes.string_at(0)", "failed"), ("while True: ctypes.CDLL(None).pause()", "timeout")]
)
def test_what_a_function_printed_survives_a_crash_or_a_timeout(tmp_path, monkeypatch, end, state):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    code = f"""
    import ctypes, signal
    def evaluate(x1, x2):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        print("from Python,", end=" ")
        ctypes.CDLL(None).printf(b"from C")
        {end}
    """
    played = alone(make_study(tmp_path, code=code, evaluator={"timeout": 1}), [evaluate(1), *CLOSE])

    assert (played.rows[0].state, played.file("evals/E1/output.log")) == (state, "from Python, from C")
