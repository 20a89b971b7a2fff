"""Signals, crashes, full disks and the watchdog, through the command."""

import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from adda import StudyError, load_run, verify
from adda.testing import make_study
from kit import CLOSE, LEAN, adda, alone, command, delegate, evaluate, is_gone, play, propose, until
from wire.exchange import Hang
from wire.openai_server import OpenAIServer

# It logs each call, and its fourth waits for as long as the file `hold` exists.
HELD = """
import os, subprocess, time
from pathlib import Path
here = Path(__file__).parent
def evaluate(x1, x2):
    with (here / "calls").open("a") as log:
        print(x1, x2, file=log)
    if len((here / "calls").read_text().splitlines()) == 4:
        subprocess.Popen(["sleep", "300"], start_new_session=True)
        (here / "held").touch()
        while (here / "hold").exists():
            time.sleep(0.02)
    return (x1 - 1) ** 2 + (x2 + 2) ** 2
"""
RESUME = {"resume_from": True}


@pytest.fixture
def held(tmp_path):
    study = make_study(tmp_path / "my study", code=HELD, eval_budget=12, runtime=LEAN)
    (study / "workspace/hold").touch()
    return study


@contextmanager
def running(study, *words, module="adda"):
    """The process, once its fourth evaluation has begun. All that it started must be gone afterwards."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command(study, "--backend", "autopilot", *words, module=module), **streams) as process:
        try:
            until((study / "workspace/held").exists)
            descendants = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
            yield process
        finally:
            process.kill()
    until(lambda: all(map(is_gone, descendants)), 15)


def states(study):
    return list(load_run(study).evaluations()["_state"])


def calls(study):
    return (study / "workspace/calls").read_text().splitlines()


def finish(study, *words):
    """Resume, and check that each row is one call, and that only a replicate or an interrupted design ran twice."""
    assert adda(*(words or ("run", study, "--resume"))).returncode == 0
    rows = load_run(study).record.evaluations.rows
    assert len(rows) == len(calls(study))
    assert sum(row.cost for row in rows) == states(study).count("ok") == 12
    # By the evaluator's own log, since the record calls only an `ok` row a repeat.
    again = [row for place, row in enumerate(rows) if calls(study)[place] in calls(study)[:place]]
    cut_short = [row.inputs for row in rows if row.state == "interrupted"]
    assert [row.origin for row in again if row.inputs not in cut_short] in ([], ["Evaluate"])
    assert sum(row.origin == "Search" for row in again) <= len(cut_short)
    assert verify(study).findings == []


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_a_signal_in_mid_evaluation_loses_nothing_and_the_printed_command_resumes(held, number, code):
    with running(held) as process:
        assert (load_run(held).status, states(held)) == ("RUNNING", ["ok"] * 3)
        process.send_signal(number)
        assert process.wait() == code
        said = adda("status", held).stdout if number == signal.SIGKILL else process.stdout.read()

    assert (load_run(held).status, states(held)) == ("FAILED", ["ok", "ok", "ok", "interrupted"])
    finish(held, *shlex.split(said.splitlines()[-1])[1:])


def test_a_scheduler_that_signals_every_process_fails_no_design(held):
    with running(held) as process:
        for each in [*psutil.Process(process.pid).children(recursive=True)[::-1], process]:
            if not is_gone(each.pid):
                each.terminate()
        assert process.wait() == 143

    assert states(held)[-1] == "interrupted"


def test_a_result_that_a_worker_finished_before_the_host_died_is_adopted(held):
    with running(held) as process:
        process.send_signal(signal.SIGSTOP)
        (held / "workspace/hold").unlink()
        until(lambda: '"E4"' in next(held.glob("runs/*/evals/.workers/*/*")).read_text())

    assert states(held) == ["ok"] * 4
    finish(held)
    assert states(held) == ["ok"] * 12


def test_stop_lets_the_running_evaluation_finish_and_a_live_run_cannot_be_resumed(held):
    with running(held) as process:
        assert "still running" in adda("run", held, "--resume").stderr
        assert "will stop" in adda("stop", held).stdout
        (held / "workspace/hold").unlink()
        assert process.wait() == 1

    assert (states(held), load_run(held).reason) == (["ok"] * 4, "it was stopped by `adda stop`")
    assert "not running" in adda("stop", held).stdout
    finish(held)


def test_the_fault_benchmark_finds_nothing_in_a_few_faults():
    script = Path(__file__).parents[2] / "benchmarks/faults.py"
    ended = subprocess.run([sys.executable, script, "--faults", "2", "--within", "3"], capture_output=True, text=True)

    assert "2 faults within 3.0 s, 0 mishandled" in ended.stdout, ended.stdout + ended.stderr


def test_a_full_disk_stops_the_run_with_its_record_intact_and_resumable(held):
    (held / "workspace/hold").unlink()
    # The record is then the first file to reach the limit, after a few evaluations.
    (held / "PROBLEM_STATEMENT.md").write_text("Minimise y. " * 3000)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (43_000, 43_000))  # noqa: E731
    ended = adda("run", held, "--backend", "autopilot", "--set", "review_statement=false", preexec_fn=limit)
    status = adda("status", held).stdout

    assert ended.returncode == 1
    assert status.startswith("FAILED:")
    assert "the disk is full" in status
    assert "--resume" in status
    assert 0 < len(calls(held)) == states(held).count("ok") < 12
    finish(held)


def test_the_watchdog_ends_a_wedged_evaluator_at_twice_the_budget(held):
    with running(held, "--budget", "8", "--set", "runtime.run_backstop_multiple=50", module="adda.watchdog") as process:
        assert process.wait() == 124

    assert states(held)[-1] == "interrupted"


def test_the_watchdog_kills_a_frozen_host_and_closes_its_record(held):
    with running(held, "--budget", "8", module="adda.watchdog") as process:
        psutil.Process(process.pid).children()[0].children()[0].suspend()
        assert process.wait() == 124
    status = json.loads(next(held.glob("runs/*/run_status.json")).read_text())

    assert (status["status"], status["reason"]) == ("FAILED", "the watchdog killed it at its deadline")
    assert verify(held).findings == []


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_stopping_the_watchdog_takes_the_run_down(held, number, code):
    with running(held, "--budget", "1h", module="adda.watchdog") as process:
        process.send_signal(number)
        assert process.wait() == code

    assert load_run(held).status == "FAILED"


def test_the_watchdog_ends_a_hung_model_call(study):
    words = ["--backend", "openai", "--model", "m", "--budget", "6", "--set", "runtime.run_backstop_multiple=50"]
    with OpenAIServer(lambda request: Hang()) as server:
        ended = adda(study, *words, "--set", f"base_url={server.url}", module="adda.watchdog")

    assert (ended.returncode, len(server.requests), load_run(study).status) == (124, 1, "FAILED")


def test_the_watchdog_passes_on_the_runs_exit_code_and_needs_a_budget(tmp_path):
    study = make_study(tmp_path, backend="autopilot", eval_budget=8, runtime=LEAN)

    assert "needs a time budget" in adda(study, module="adda.watchdog").stderr
    assert adda(study, "--budget", "00:45:00", module="adda.watchdog").returncode == 0


def test_budget_added_to_a_finished_run_buys_new_designs(tmp_path):
    study = make_study(tmp_path, eval_budget=10, runtime=LEAN)
    assert adda("run", study, "--backend", "autopilot").returncode == 0
    assert adda("run", study, "--resume", "--set", "eval_budget=20").returncode == 0
    run = load_run(study)

    assert (len(run.evaluations()), len(list(study.glob("runs/*")))) == (20, 1)
    assert len(run.evaluations().drop_duplicates(["x1", "x2"])) >= 18
    assert "eval_budget" in run.record.outcome.start.changed


def test_an_edit_of_the_config_wins_over_the_setting_that_the_run_was_started_with(study):
    alone(study, CLOSE, options={"eval_budget": 7})
    assert alone(study, CLOSE, options=RESUME).file("run_status.json")["evaluations"]["budget"] == 7
    make_study(study, eval_budget=90, brief="Minimise y, and say why.")
    resumed = alone(study, CLOSE, options=RESUME)

    assert resumed.file("run_status.json")["evaluations"]["budget"] == 90
    assert "say why" in resumed.opening("lead")


def test_a_resumed_run_must_earn_its_close_again(study):
    first = play(study, [propose(), delegate(), *CLOSE], implementer=[evaluate(3)])
    steps = [("Wait", {"delegation_id": "D001"}), delegate(), CLOSE[0]]
    resumed = play(study, steps, options={"resume_from": first.run.run_dir.name}, implementer=[evaluate(1)])

    assert (first.status, resumed.status, resumed.run.run_dir) == ("GATED", "FAILED", first.run.run_dir)
    assert "Best so far is E1" in resumed.opening("strategizer")
    assert "D001 (implementer): finished" in resumed.results("Wait")[0]
    assert [row.delegation for row in resumed.rows] == ["D001", "D002"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"objective": {"column": "y", "direction": "max"}}, "objective has changed.*prior"),
        ({"design_space": {name: {"low": 0, "high": 1} for name in ("x1", "x2")}}, "design_space has changed.*prior"),
        ({"code": "def evaluate(x1, x2): return 0"}, "evaluator.revision.*prior"),
        ({"evaluator": None}, "evaluator has changed"),
        ({"budget": 0.001}, "is a total.*--budget"),
    ],
)
def test_a_change_that_would_mix_unlike_rows_is_refused_with_the_way_forward(study, change, said):
    record = alone(study, [evaluate(3), *CLOSE]).run.run_dir / "record.jsonl"
    before = record.read_bytes()
    with pytest.raises(StudyError, match=said):
        alone(make_study(study, **change), CLOSE, options=RESUME)
    assert record.read_bytes() == before


def test_pinning_the_revision_lets_an_edited_evaluator_carry_on(study):
    revision = alone(study, [evaluate(3), *CLOSE]).rows[0].revision
    make_study(study, code="def evaluate(x1, x2): return 9", evaluator={"revision": revision})

    assert alone(study, [evaluate(0), *CLOSE], options=RESUME).headline.id == "E1"


def test_a_last_line_cut_in_half_is_set_aside(study):
    record = alone(study, [evaluate(3), *CLOSE]).run.run_dir / "record.jsonl"
    os.truncate(record, record.stat().st_size - 30)
    assert load_run(study).status == "FAILED"
    resumed = alone(study, CLOSE, options=RESUME)

    assert (resumed.status, resumed.headline.value) == ("GATED", 4)
    assert "run.ended" in next(record.parent.glob("debug/record-fragment*")).read_text()


def test_verify_names_each_file_that_disagrees_with_the_record(study, tmp_path):
    run_dir = play(study, [propose(), delegate(), *CLOSE], implementer=[evaluate(3)]).run.run_dir
    assert verify(shutil.copytree(run_dir, tmp_path / "bare")).ok
    for name in (
        "run_status.json",
        "evaluations.csv",
        "hypotheses.json",
        "inputs/PROBLEM_STATEMENT.md",
        "record.jsonl",
    ):
        kept = (run_dir / name).read_text()
        (run_dir / name).write_text(kept.replace("y", "z", 1))
        assert [name in finding.problem for finding in verify(study).findings] == [True]
        (run_dir / name).write_text(kept)
    (run_dir / "record.jsonl").write_text("".join(kept.splitlines(keepends=True)[:-1]))
    assert adda("verify", study).returncode == 1
