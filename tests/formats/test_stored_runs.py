"""Runs that earlier releases stored open whole, keep their verdicts, verify and resume."""

import csv
import json
import shutil
from pathlib import Path

import nbclient
import nbformat
import pytest

from adda import load_run, verify
from kit import CLOSE, NOTEBOOK, adda, delegate, evaluate, play
from swarm.stage import each, submit, swarm

STORED = Path(__file__).with_name("stored")
EVERY = sorted(str(path.relative_to(STORED)) for path in STORED.glob("*/*"))
CLOSED = [name for name in EVERY if not name.endswith("killed")]


def named(*names):
    return [name for name in EVERY if name.partition("/")[2] in names]


def unpack(name, folder):
    """A copy of the study, and its one run."""
    copy = shutil.copytree(STORED / name, folder / "copy")
    (record,) = copy.rglob("runs/*/record.jsonl")
    return record.parents[2], record.parent


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def resumed_whole(study, run_dir, before):
    """The record was only added to, and all of it verifies."""
    assert (run_dir / "record.jsonl").read_bytes().startswith(before)
    assert verify(study).findings == []
    return load_run(study)


@pytest.mark.parametrize("name", CLOSED)
def test_it_loads_exports_and_verifies_as_it_closed_and_is_not_changed(tmp_path, name):
    study, run_dir = unpack(name, tmp_path)
    before, stored = contents(study), json.loads((run_dir / "run_status.json").read_text())
    status = json.loads(adda("status", study, "--json").stdout)
    rows = list(csv.DictReader((run_dir / "evaluations.csv").open()))
    exported = list(csv.DictReader(adda("export", study).stdout.splitlines()))

    for key in ("status", "reason", "evidence", "objective", "evaluations", "summary", "record_hash"):
        assert status[key] == stored[key]
    for key in ("best", "headline"):
        assert (status[key] or {}).items() >= (stored[key] or {}).items()
    assert [{column: row[column] for column in rows[0]} for row in exported] == rows
    assert list(load_run(study).evaluations()["_id"]) == [row["_id"] for row in rows]
    assert verify(study).findings == []
    assert contents(study) == before


@pytest.mark.parametrize("name", EVERY)
def test_the_viewer_shows_it(tmp_path, name):
    study, _ = unpack(name, tmp_path)
    assert adda("view", study, "--html", tmp_path / "run.html").returncode == 0
    page = (tmp_path / "run.html").read_text()

    assert f"<title>{load_run(study).status}" in page
    assert "The plugin that draws this failed" not in page


@pytest.mark.parametrize("name", CLOSED)
def test_its_stored_notebook_runs_and_prints_what_it_did(tmp_path, name):
    study, _ = unpack(name, tmp_path)
    notebook = nbformat.read(study / "pipeline.ipynb", 4)

    def printed():
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
        return "".join(output.text for output in outputs if output.get("name") == "stdout")

    before = printed()
    nbclient.execute(notebook, cwd=study)

    assert printed() == before != ""


@pytest.mark.parametrize("name", named("finished", "table"))
def test_autopilot_resumes_it_with_more_budget(tmp_path, name):
    study, run_dir = unpack(name, tmp_path)
    before, earlier = (run_dir / "record.jsonl").read_bytes(), load_run(study)
    assert adda("run", study, "--resume", "--set", "eval_budget=20").returncode == 0
    run = resumed_whole(study, run_dir, before)

    assert len(run.evaluations()) == 20
    assert run.headline.value <= earlier.headline.value


@pytest.mark.parametrize("name", named("killed"))
def test_a_killed_run_shows_and_keeps_the_result_that_only_its_worker_saved(tmp_path, name):
    study, run_dir = unpack(name, tmp_path)
    before, dead = (run_dir / "record.jsonl").read_bytes(), load_run(study)
    states = ["ok"] * 5 + ["interrupted"]

    assert (dead.status, list(dead.evaluations()["_state"])) == ("FAILED", states)
    assert [row["_state"] for row in json.loads(adda("export", study, "--format", "json").stdout)] == states
    assert "was never closed" in str(verify(study).findings[0])
    assert adda("run", study, "--resume").returncode == 0
    assert list(resumed_whole(study, run_dir, before).evaluations()["_state"][:6]) == states


@pytest.mark.parametrize("name", named("namespace", "brief_only"))
def test_agents_resume_it_with_the_evaluators_that_it_had(tmp_path, name):
    study, run_dir = unpack(name, tmp_path)
    before, store = (run_dir / "record.jsonl").read_bytes(), "cheap" if "namespace" in name else None
    plan = [delegate(namespace=store), *CLOSE]
    played = play(study, plan, NOTEBOOK, {"resume_from": True}, implementer=[evaluate(3)])

    assert resumed_whole(study, run_dir, before).status == "GATED"
    assert played.rows[-1].outputs["y"] == pytest.approx(2.24 if store else 4)


@pytest.mark.parametrize("name", named("swarm"))
def test_a_swarm_resumes_with_its_attempts(tmp_path, name):
    study, run_dir = unpack(name, tmp_path)
    before, task = (run_dir / "record.jsonl").read_bytes(), study.parents[1] / "task.yaml"
    played = swarm(task, each(agent_1=submit(9)), "agents.count=2", "run.stop.max_real_attempts=5", resume=True)
    crashed = [attempt.feedback for attempt in played.attempts if attempt.status == "crashed"]

    assert resumed_whole(study, run_dir, before).headline.value == 9
    assert sorted(attempt.score or 0 for attempt in played.attempts) == [0, 3, 5, 7, 9]
    assert crashed == ["the grader raised ValueError after the program exited with code 1"]
