"""One problem judges everything: each part of a run says the same of noise, feasibility and limits."""

import json
import math
import statistics
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adda import AgenticRun, Record, StudyError
from adda.events import Event
from adda.problem import Mean, Problem, Scoreboard, Space, Variable
from adda.testing import make_study
from kit import CLOSE, alone, delegate, evaluate, play, propose, update

LIMITED = {"column": "y", "direction": "min", "constraints": {"g": {"max": 1}}}
BOTH = {"output_names": ["y", "g"]}
QUICK = settings(max_examples=150, derandomize=True, deadline=None)


def jittering(y, g):
    return (
        "import random\nrandom.seed(0)\ndef evaluate(x1, x2):\n"
        f"    return (x1 - 1) ** 2 + (x2 + 2) ** 2 + random.gauss(0, {y}), 0.5 + random.gauss(0, {g})"
    )


@pytest.mark.parametrize(("y", "g", "noisy"), [(1e-13, 1e-13, False), (1e-7, 0, True), (0, 0.01, True)])
def test_the_summary_the_hypothesis_and_the_status_agree_on_noise(tmp_path, y, g, noisy):
    study = make_study(tmp_path, code=jittering(y, g), objective=LIMITED, evaluator=BOTH, eval_budget=40)
    run = AgenticRun(study, backend="autopilot", runtime={"pipeline_deliverable": False}, quiet=True).execute()
    (free,) = [h for h in json.loads((run.run_dir / "hypotheses.json").read_text()) if "noise" in h["statement"]]

    assert ("noisy" in run.record.outcome.summary) == run.record.evaluations.noisy == noisy
    assert free["status"] == ("FALSIFIED" if noisy else "SUPPORTED")
    assert run.headline.noisy == noisy


def test_a_design_whose_mean_breaks_a_limit_supports_no_claim_that_one_is_feasible(tmp_path):
    code = "readings = iter([0, 5])\nevaluate = lambda x1, x2: (1, next(readings))"
    study = make_study(tmp_path, code=code, objective=LIMITED, evaluator=BOTH)
    plan = [propose("count", ">=", 1), delegate(attack=True), update("SUPPORTED", "D001"), *CLOSE]
    played = play(study, plan, implementer=[evaluate(1, 1, replicate=True)])

    assert "count is 0" in played.results("HypothesisUpdate")[0]
    assert (played.verdicts(), played.headline) == (["OPEN"], None)


def test_search_and_the_notebook_name_the_same_binding_limits_also_one_of_zero(tmp_path):
    limits = {"a": {"max": 0}, "b": {"min": 3}, "c": {"max": 3.02}}
    study = make_study(
        tmp_path,
        code="evaluate = lambda x1, x2: (x2 - x1, x1 - 0.3, x2, x2)",
        objective={"column": "y", "direction": "min", "constraints": limits},
        evaluator={"output_names": ["y", "a", "b", "c"]},
    )
    search = [("Search", {"evaluations": 25})]
    played = play(study, [propose(), delegate(), *CLOSE], {"pipeline_deliverable": True}, implementer=search)
    lines = "".join(played.file("pipeline.ipynb")["cells"][0]["source"]).splitlines()

    assert "Binding at the best design: a <= 0, b >= 3." in played.results("Search")[0]
    assert [line.split()[1] for line in lines if "at the limit" in line] == ["a", "b"]


@QUICK
@given(st.lists(st.floats(-1e6, 1e6), min_size=2, max_size=12))
def test_repeats_give_the_mean_and_the_deviation_of_all_but_the_glitches(values):
    board = Scoreboard(Problem.from_config({"objective": {"column": "y", "direction": "max"}}))
    for order, value in enumerate(values):
        repeats = board.add({"x": 1}, {"y": value}, order)

    kept = [sample.outputs["y"] for sample in repeats.kept]
    assert len(kept) >= 2 * len(values) / 3
    assert repeats.means["y"] == pytest.approx(statistics.fmean(kept), rel=1e-6, abs=1e-2)
    assert repeats.spread("y") == pytest.approx(statistics.stdev(kept), abs=1e-2 + 1e-6 * abs(kept[0]))
    assert (len(board), board.best, repeats.n) == (1, repeats, len(kept))


def test_a_nan_spoils_a_mean_and_an_output_that_was_not_measured_does_not():
    means = Mean([{"a": 1, "b": 1, "c": "tin"}, {"a": math.nan, "c": "zinc"}, {"a": 3, "b": 4, "d": 7}]).values

    assert math.isnan(means.pop("a"))
    assert means == {"b": 2.5, "c": "tin", "d": 7}


VARIABLES = st.sampled_from(
    [
        Variable(low=-2, high=0.1),
        Variable(low=1e-9, high=0.3, log=True),
        Variable(low=1, high=1000, type="integer", log=True),
        Variable(low=-3, high=3, type="integer"),
        Variable(choices=("a", 2, 0.5)),
    ]
)


@QUICK
@given(st.dictionaries(st.sampled_from("wxyz"), VARIABLES, min_size=1), st.integers(0, 999))
def test_a_space_admits_its_own_samples_and_survives_the_record(variables, seed):
    problem = Problem(Space(variables))

    for design in (problem.space.sample(Random(seed)), problem.space.middle()):
        assert problem.space.admit(design) == design
    assert Problem.from_config(json.loads(json.dumps(problem.as_config()))) == problem


@QUICK
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-5, 5), st.integers(-1, 3)), max_size=15), st.integers(0, 15))
def test_a_problem_that_is_declared_late_judges_as_if_it_had_come_first(rows, place):
    def record_with(declared_after):
        stamp = {"store": "default", "revision": "r", "delegation": None, "replicate": False}
        store = {"name": "default", "evidence": "metered", "revision": "r", "inputs": ["x"], "outputs": ["y", "g"]}
        groups = [
            [
                ("evaluation.started", {"id": f"E{n}", "inputs": {"x": x}, **stamp}),
                ("evaluation.ended", {"id": f"E{n}", "state": "ok", "outputs": {"y": y, "g": g}}),
            ]
            for n, (x, y, g) in enumerate(rows)
        ]
        groups.insert(declared_after, [("problem.declared", {"by": "config", "problem": {"objective": LIMITED}})])
        other = {"by": "config", "problem": {"objective": {"column": "g", "direction": "max"}}}
        events = [("store", store), ("problem.declared", other), *(event for group in groups for event in group)]
        return Record(Event(seq, 0, *event) for seq, event in enumerate(events, 1))

    first, late = record_with(0), record_with(place)

    assert late.evaluations.best() == first.evaluations.best()
    assert [(row.id, best) for row, best in late.best_so_far()] == [(row.id, best) for row, best in first.best_so_far()]


def test_a_resume_compares_what_the_problem_means_and_not_how_it_is_written(tmp_path):
    def resume(x1, x2, **objective):
        make_study(
            tmp_path, design_space={"x2": x2, "x1": x1}, objective={"column": "y", "direction": "min", **objective}
        )
        return alone(tmp_path, CLOSE, options={"resume_from": True})

    make_study(tmp_path, design_space={"x1": {"low": 1, "high": 5}, "x2": {"choices": [-2, 0]}})
    alone(tmp_path, [evaluate(1), *CLOSE])
    x1 = {"low": 1.0, "high": 5, "type": "continuous", "unit": "mm", "log": True}
    resumed = resume(x1, {"choices": [0, -2]}, constraints={}, lines=[{"value": 1, "label": "goal"}])

    assert (resumed.status, resumed.headline.id) == ("GATED", "E1")
    assert resumed.run.record.problem.space["x1"].unit == "mm"
    with pytest.raises(StudyError, match="design_space has changed"):
        resume(x1 | {"type": "integer"}, {"choices": [0, -2]})
