import shutil

import pytest

from adda import verify
from adda.testing import make_study
from kit import CLOSE, delegate, evaluate, in_turn, play, propose, register

BOWL = "def run(x1, x2):\n    print('solving')\n    return x1 * x1"


def test_agents_write_the_evaluator_and_a_resumed_run_in_a_moved_study_still_has_it(tmp_path):
    study = make_study(tmp_path / "study", evaluator=None)
    steps = [propose(), delegate(), delegate("datagenerator"), delegate(), *CLOSE]
    played = play(study, steps, datagenerator=register(BOWL), implementer=[evaluate(3)])

    assert "has no evaluator yet" in played.results("Evaluate")[0]
    assert (played.status, played.file("run_status.json")["evidence"]) == ("GATED", "agent-written")
    assert played.file("evals/E1/output.log") == "solving\n"
    assert f"evaluators/{played.rows[0].revision}/" in played.opening("critic")

    moved = shutil.move(study, tmp_path / "moved")
    resumed = play(moved, [delegate(), *CLOSE], options={"resume_from": True}, implementer=[evaluate(2)])
    assert (resumed.status, resumed.headline.value, verify(moved).ok) == ("GATED", 4, True)
    next(moved.glob("runs/*/evaluators/*/sim.py")).write_text("def run(x1, x2): return 0")
    assert "not the evaluator that was registered" in str(verify(moved).findings)


def test_best_is_over_every_store_and_one_without_the_objective_is_not_scored(tmp_path):
    steps = [propose(), *(delegate("datagenerator", namespace=name) for name in (None, "fine", "other")), *CLOSE]
    scripts = in_turn(
        [*register(BOWL), evaluate(3)],
        [*register(BOWL), evaluate(2)],
        [*register("def run(x1, x2): return {'z': 1, 'y': -9}", ["z"]), evaluate(1)],
    )
    played = play(make_study(tmp_path, evaluator=None), steps, datagenerator=scripts)
    status = played.file("run_status.json")

    assert [row["_store"] for row in played.file("evaluations.csv")] == ["default", "fine", "other", "fine"]
    assert (status["best"]["store"], status["headline"]["value"]) == ("fine", 4)
    assert [store["scoring"] for store in status["stores"]] == ["scored", "scored", "not scored"]
    assert played.diagnostics() == ["OBJECTIVE_COLUMN_MISSING"]
    assert '<adda-note>In D003: The evaluator of "other" lacks y' in played.results("Delegate")[2]


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        (register("import abaqus"), "No module named 'abaqus'"),
        (register("def run(a): ..."), "does not fit the design space"),
        (register(BOWL, ["x1"]), "x1 is an input too"),
        (register(BOWL, entrypoint="../../sim.py:run"), "in your folder"),
        ([("Bash", {"command": "mkfifo pipe"}), *register(BOWL)], "could not be copied"),
    ],
)
def test_an_evaluator_that_cannot_work_is_not_registered(tmp_path, steps, said):
    played = play(
        make_study(tmp_path, evaluator=None), [propose(), delegate("datagenerator"), *CLOSE], datagenerator=steps
    )

    assert said in played.results("RegisterEvaluator")[0]
    assert played.file("run_status.json")["stores"] == []


def test_self_reported_rows_stop_counting_once_an_evaluator_has_measured(tmp_path):
    claim = ("ReportEvals", {"rows": [{"inputs": {"x1": 0, "x2": 0}, "outputs": {"y": -1}}]})
    steps = [propose(), delegate(), delegate("datagenerator"), *CLOSE]
    study = make_study(tmp_path, evaluator=None)
    played = play(study, steps, implementer=[claim], datagenerator=[*register(BOWL), evaluate(2)])

    assert (played.status, played.run.best.value) == ("GATED", 4)
