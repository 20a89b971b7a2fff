"""Honest runs that have little to show. Each must close properly, notebook and all."""

import pytest

from adda import verify
from adda.testing import make_study
from kit import CLOSE, NOTEBOOK, delegate, done, evaluate, play, propose, update


def close(study, *steps, then=CLOSE):
    played = play(study, [propose("min", "<", 0), delegate(), *then], NOTEBOOK, implementer=list(steps))
    assert verify(study).findings == []
    return played, played.file("run_status.json"), "".join(played.file("pipeline.ipynb")["cells"][0]["source"])


@pytest.mark.parametrize("headline", [None, "E2"])
def test_no_objective(tmp_path, headline):
    study = make_study(tmp_path, objective=None, design_space=None)
    _, status, _ = close(study, evaluate(0, 1, 3), then=[done(headline=headline)] * 2)

    assert (status["status"], status["objective"], status["best"]) == ("GATED", "undeclared", None)
    assert (status["ranges"], status["evidence"]) == ({"y": {"min": 0, "max": 4}}, "metered")
    assert (status["headline"] or {}).get("id") == headline


def test_no_feasible_design(tmp_path):
    study = make_study(tmp_path, objective={"column": "y", "direction": "min", "constraints": {"y": {"max": -1}}})
    _, status, answer = close(study, evaluate(0, 1))

    assert (status["status"], status["headline"], status["evidence"]) == ("GATED", None, "none")
    assert "No feasible design was found" in answer


def test_no_evaluations_and_no_evaluator(tmp_path):
    played, status, _ = close(make_study(tmp_path, evaluator=None), then=[update("INCONCLUSIVE"), *CLOSE])

    assert (status["status"], status["evaluations"]["total"], played.verdicts()) == ("GATED", 0, ["INCONCLUSIVE"])


def test_a_noisy_evaluator(tmp_path):
    study = make_study(tmp_path, code="draws = [2, 7, -1]\ndef evaluate(x1, x2): return draws.pop()")
    _, status, answer = close(study, evaluate(0, 0, replicate=True), evaluate(1), evaluate(0, 1, 99))

    assert (status["status"], status["best"]["id"], status["best"]["value"]) == ("GATED", "E3", 2)
    assert "evaluated once" in answer


def test_an_exhausted_budget_and_a_falsified_hypothesis(tmp_path):
    study = make_study(tmp_path, eval_budget=1)
    played, status, _ = close(study, evaluate(3, 2, 1), evaluate(1), then=[update("FALSIFIED", "D001"), *CLOSE])

    assert (status["status"], status["headline"]["value"], played.verdicts()) == ("GATED", 1, ["FALSIFIED"])


def test_only_failed_evaluations(tmp_path):
    _, status, answer = close(make_study(tmp_path, code="def evaluate(x1, x2): raise OSError('no mesh')"), evaluate(0))

    assert status["status"] == "UNGATED"
    assert "no mesh" in answer


def test_the_honor_system(tmp_path):
    rows = [{"inputs": {"x1": 0, "x2": 0}, "outputs": outputs} for outputs in ({"y": "n/a", "z": 1}, {"y": 2})]
    rows[1]["inputs"] = {"x1": 1, "x2": 0}
    _, status, answer = close(make_study(tmp_path, evaluator=None), ("ReportEvals", {"rows": rows}))

    assert (status["status"], status["evidence"], status["headline"]["value"]) == ("UNGATED", "self-reported", 2)
    assert "self-reported" in answer
