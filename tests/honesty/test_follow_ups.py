"""An answer once given is never lost, whatever becomes of a resume."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import nbclient
import nbformat
import pytest

from adda import load_run, verify
from adda.testing import make_study
from kit import CLOSE, LEAN, NOTEBOOK, SOLO, adda, alone, command, delegate, done, evaluate, play, propose, until

RESUME = {"resume_from": True}
FORMAT_1 = Path(__file__).parents[1] / "formats/stored/1"
ANSWER = "E2 is easier to make, so it is chosen."


def write(name, content):
    return "Write", {"path": name, "content": content}


def answered(study):
    """A GATED run that named a headline other than the best, and gave two files."""
    closing = done(summary=ANSWER, headline="E2", deliverables=["a.txt", "b.txt"])
    return alone(study, [evaluate(1, 3), write("a.txt", "A"), write("b.txt", "B"), closing, closing])


def test_the_lead_and_the_critic_see_the_earlier_answer_and_what_has_changed(study):
    answered(study)
    brief = study / "PROBLEM_STATEMENT.md"
    brief.write_text(brief.read_text() + "\n\nNow say how sensitive it is.")
    resumed = alone(study, CLOSE, options=RESUME | {"eval_budget": 70})

    for agent in ("lead", "judge"):
        shown = resumed.opening(agent).partition("<earlier_answer>")[2].partition("</earlier_answer>")[0]
        for said in ("GATED", ANSWER, "y=4 (E2", "+ Now say how sensitive it is.", "from 50 to 70", "a.txt"):
            assert said in shown
        assert "Minimise" not in shown


def test_the_named_headline_and_the_deliverables_stay_until_they_are_replaced(study):
    answered(study)
    second = alone(study, [write("b.txt", "new"), *[done(deliverables=["b.txt"])] * 2], options=RESUME)

    assert (second.status, second.headline.id) == ("GATED", "E2")
    assert "earlier close named E2" in second.results("Done")[0]
    assert "stay from the earlier close: a.txt." in second.results("Done")[0]
    assert [second.file(f"deliverables/{name}.txt") for name in "ab"] == ["A", "new"]
    assert second.file("earlier/1/deliverables/b.txt") == "B"
    assert alone(study, [done(), ("Done", {})], options=RESUME).headline.id == "E2"

    last = alone(study, [done(headline="E1")] * 2, options=RESUME)
    closes = last.file("run_status.json")["earlier_closes"]

    assert (last.headline.id, last.file("deliverables/b.txt")) == ("E1", "new")
    assert [(close["folder"], close["headline"]["id"]) for close in closes] == [(f"earlier/{n}", "E2") for n in "123"]
    assert closes[0]["summary"] == last.file("earlier/1/run_status.json")["summary"] == ANSWER
    assert "GATED, kept in" in adda("status", study).stdout
    assert verify(study, graph=SOLO).findings == []


def test_the_lead_is_told_when_the_earlier_headline_no_longer_counts(tmp_path):
    code = "import os\ndef evaluate(x1, x2): return float('nan') if x2 != -2 or os.path.exists({!r}) else x1"
    study = make_study(tmp_path / "study", code=code.format(str(tmp_path / "worn")))
    answered(study)
    (tmp_path / "worn").touch()
    resumed = alone(study, [evaluate(3, replicate=True), done(), ("Done", {})], options=RESUME)

    assert "named E2, which can no longer be the headline" in resumed.results("Done")[0]
    assert "cannot be the headline" not in resumed.results("Done")[1]
    assert resumed.file("run_status.json")["earlier_closes"][0]["headline"]["value"] == 3


def test_a_resume_that_breaks_off_after_its_first_done_changes_nothing_for_the_next(study):
    answered(study)
    broken = alone(study, [write("a.txt", "draft"), done(headline="E1", deliverables=["a.txt"])], options=RESUME)
    again = alone(study, CLOSE, options=RESUME)

    assert (broken.status, again.headline.id, again.file("deliverables/a.txt")) == ("FAILED", "E2", "A")
    assert len(again.file("run_status.json")["earlier_closes"]) == 1


@pytest.mark.parametrize("name", ["deliverables/a.txt", "run_status.json"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("{}")])
def test_verify_covers_what_was_kept(study, name, harm):
    answered(study)
    harm(alone(study, CLOSE, options=RESUME).run.run_dir / "earlier/1" / name)

    assert [f"earlier/1/{name}" in finding.problem for finding in verify(study, graph=SOLO).findings] == [True]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL, "stop"])
def test_an_interrupted_resume_still_shows_the_gated_answer_and_its_notebook(tmp_path, ending):
    slow, waiting = tmp_path / "slow", tmp_path / "waiting"
    code = f"""
        import os, time
        def evaluate(x1, x2):
            if os.path.exists({str(slow)!r}):
                open({str(waiting)!r}, "w").close()
                time.sleep(1)
            return x1**2 + x2**2
    """
    study = make_study(tmp_path / "study", code=code, backend="autopilot", eval_budget=10, runtime=LEAN | NOTEBOOK)
    assert adda("run", study).returncode == 0
    first, notebook = load_run(study), (study / "pipeline.ipynb").read_bytes()
    slow.touch()
    words = command("run", study, "--resume", "--set", "eval_budget=90")
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as host:
        until(waiting.exists)
        adda("stop", study) if ending == "stop" else host.send_signal(ending)
    now, _, earlier = adda("status", study).stdout.partition("Before it was resumed, the run closed GATED")
    (close,) = json.loads(adda("status", study, "--json").stdout)["earlier_closes"]

    assert now.startswith("FAILED")
    for said in (f"({first.headline.id}, metered", first.record.outcome.summary, "earlier/1/pipeline.ipynb"):
        assert said in earlier
    assert (close["status"], close["files"]) == ("GATED", ["earlier/1/pipeline.ipynb"])
    assert (first.run_dir / close["files"][0]).read_bytes() == (study / "pipeline.ipynb").read_bytes() == notebook


def test_the_kept_notebook_still_reproduces_its_own_answer(study):
    play(study, [propose(), delegate(), *CLOSE], NOTEBOOK, implementer=[evaluate(3)])
    resumed = play(study, [delegate(), *CLOSE], NOTEBOOK, RESUME, implementer=[evaluate(2)])
    kept = resumed.run.run_dir / "earlier/1"
    again = nbclient.execute(nbformat.read(kept / "pipeline.ipynb", 4), cwd=kept)

    assert resumed.headline.value == 1
    assert "REPRODUCED: 4.0" in again.cells[1].outputs[0].text
    assert "earlier/1/" in "".join(resumed.file("pipeline.ipynb")["cells"][0]["source"])
    assert verify(study).findings == []


def test_autopilot_says_so_when_it_replaces_a_named_headline_with_the_best(tmp_path):
    study = make_study(tmp_path, eval_budget=12)
    play(study, [propose(), delegate(), *[done(headline="E2")] * 2], implementer=[evaluate(2, 3)])
    adda("run", study, "--resume", "--set", "backend=autopilot")
    run = load_run(study)

    assert run.headline.value == run.best.value < 4
    assert f"at {run.headline.id}." in run.record.outcome.summary
    assert "E2, the earlier headline" in run.record.outcome.summary


@pytest.mark.parametrize(("name", "kept"), [("namespace", "deliverables/sim.py"), ("brief_only", "pipeline.ipynb")])
def test_the_close_of_a_format_1_run_is_kept_too(tmp_path, name, kept):
    study = shutil.copytree(FORMAT_1 / name, tmp_path / "study")
    first = load_run(study)
    content = (first.run_dir / kept).read_bytes()
    broken = play(study, [], NOTEBOOK, RESUME)

    assert (broken.status, verify(study).findings) == ("FAILED", [])
    assert f"earlier/1/{kept}" in adda("status", study).stdout.partition("the run closed GATED")[2]

    resumed = play(study, CLOSE, NOTEBOOK, RESUME)

    assert (resumed.status, resumed.headline.id) == ("GATED", first.headline.id)
    assert (first.run_dir / "earlier/1" / kept).read_bytes() == content
    assert resumed.run.record.outcome.deliverables == first.record.outcome.deliverables
    assert verify(study).findings == []
