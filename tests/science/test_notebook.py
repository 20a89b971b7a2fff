"""The notebook, on a real kernel."""

import asyncio
import json
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from adda import verify
from adda.testing import make_study
from kit import CLOSE, INSIST, NOTEBOOK, adda, cell, delegate, done, evaluate, play, propose

WORK = [propose("min", "<", 1), delegate()]


def shown(notebook):
    return "".join("".join(output.get("text", "")) for each in notebook["cells"] for output in each.get("outputs", ()))


def test_the_notebook_gives_the_feasible_design_first_and_runs_again_from_a_copy(tmp_path, monkeypatch):
    objective = {"column": "y", "direction": "min", "constraints": {"g": {"min": 2}}}
    code, names = "def evaluate(x1, x2): return x1 / 3, x1", {"output_names": ["y", "g"]}
    study = make_study(tmp_path / "study", code=code, objective=objective, evaluator=names)
    (broken := tmp_path / "jupyter/kernels/python3").mkdir(parents=True)
    spec = json.dumps({"argv": ["/deleted/python"], "language": "python", "display_name": "gone"})
    (broken / "kernel.json").write_text(spec)
    closing = done(summary="It <script>works</script> at $5 or $6.")
    with monkeypatch.context() as patch:
        patch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
        played = play(
            study, [*WORK, cell("print(len(df))"), closing, closing], NOTEBOOK, implementer=[evaluate(0, 2, 3)]
        )
    notebook = played.file("pipeline.ipynb")
    answer = "".join(notebook["cells"][0]["source"])

    assert (played.status, (broken / "kernel.json").read_text()) == ("GATED", spec)
    assert "y = 0.6666667** (E2" in answer
    assert "<script>" not in answer
    assert "REPRODUCED: 0.666666" in shown(notebook)
    assert "image/png" in json.dumps(notebook)
    copy = shutil.copytree(study, tmp_path / "copy")
    again = NotebookClient(nbformat.read(copy / "pipeline.ipynb", 4), resources={"metadata": {"path": copy}}).execute()
    assert shown(again) == shown(notebook)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import os; os._exit(1)", 'cell "mine" killed the kernel'),
        ("import time; time.sleep(300)", 'cell "mine" had not ended after 15 s'),
    ],
)
def test_a_cell_that_kills_the_kernel_or_never_ends_is_named(study, source, said):
    played = play(study, [cell(source), *CLOSE, cell(""), CLOSE[0]], NOTEBOOK | {"cell_timeout": 15})

    assert said in played.results("Done")[1]
    assert (played.status, len(played.results("Verdict"))) == ("GATED", 1)


def test_a_notebook_that_never_reproduces_ends_ungated_unreviewed_and_says_so(study):
    played = play(study, [cell("1 / 0"), *INSIST], NOTEBOOK)

    assert (played.status, played.results("Verdict")) == ("UNGATED", [])
    assert "does not reproduce" in "".join(played.file("pipeline.ipynb")["cells"][0]["source"])


def test_with_no_objective_the_markers_must_agree_with_each_other(tmp_path):
    steps = [cell("print('REPRODUCED: 1.7248\\nCLAIMED_HEADLINE: 1.9')"), *CLOSE]
    steps += [cell("print('REPRODUCED: 1.7248\\nCLAIMED_HEADLINE: 1.7')"), CLOSE[0]]
    played = play(make_study(tmp_path, objective=None), steps, NOTEBOOK)

    assert "Make the claim match" in played.results("Done")[1]
    assert played.status == "GATED"


def test_an_edited_notebook_is_set_aside_and_an_untouched_one_is_replaced(study):
    async def inside_a_running_loop():
        return play(study, CLOSE, NOTEBOOK)

    asyncio.run(inside_a_running_loop())
    play(study, CLOSE, NOTEBOOK)
    assert not list(study.glob("pipeline.edited*"))
    edited = (study / "pipeline.ipynb").read_text().replace("No feasible", "My own words: no feasible")
    (study / "pipeline.ipynb").write_text(edited)
    newest = play(study, CLOSE, NOTEBOOK)

    assert [path.read_text() for path in study.glob("pipeline.edited*")] == [edited]
    assert (study / "pipeline.ipynb").read_text() == (newest.run.run_dir / "pipeline.ipynb").read_text()


def test_verify_executes_the_notebook_again_on_a_copy_and_notices_edits(study, tmp_path):
    steps = [*WORK, cell("print(open('work/D001/a.txt').read())"), *CLOSE]
    play(study, steps, NOTEBOOK, implementer=[evaluate(3), ("Write", {"path": "a.txt", "content": "a"})])
    copy = shutil.move(study, tmp_path / "elsewhere")
    (copy / "workspace/evaluator.py").unlink()
    before = {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}

    assert adda("verify", copy).returncode == 0
    assert {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()} == before
    for notebook in copy.rglob("pipeline.ipynb"):
        notebook.write_bytes(before[notebook].replace(b"y = 4", b"y = 1"))
        assert "pipeline.ipynb" in str(verify(copy).findings)
        notebook.write_bytes(before[notebook])
    next(copy.glob("runs/*/work/D001/a.txt")).unlink()
    assert 'does not reproduce here: cell "mine"' in str(verify(copy).findings[0])


def test_a_figure_is_described_to_those_who_cannot_see_it(study):
    lead = [propose(), delegate(), cell("df.plot.scatter('x1', 'y');"), *CLOSE]

    assert '"y" against "x1": 2 points' in play(study, lead, NOTEBOOK, implementer=[evaluate(1, 2)]).opening("critic")
