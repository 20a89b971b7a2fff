"""Whole runs with no model."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from pydantic import BaseModel, Field

from adda import AgenticRun, Gate, StudyError, load_run
from adda.testing import ScriptedBackend, make_study
from adda_science import default_graph
from kit import DONE, LEAN, adda, delegate, done, evaluate, propose

STUDIES = Path(__file__).parents[2] / "studies"
QUICK = {"backend": "autopilot", "runtime": {"pipeline_deliverable": False}, "quiet": True}


def fly(study, **options):
    return AgenticRun(study, **QUICK, **options).execute()


def verdicts(run):
    return [each["status"] for each in json.loads((run.run_dir / "hypotheses.json").read_text())]


def test_the_welded_beam_ends_gated_near_the_published_cost_with_an_executed_notebook(tmp_path):
    study = shutil.copytree(
        STUDIES / "welded_beam", tmp_path / "beam", ignore=shutil.ignore_patterns("runs", "*.ipynb")
    )
    ended, run = adda("run", study), load_run(study)
    cells = json.loads((study / "pipeline.ipynb").read_text())["cells"]

    assert (ended.returncode, run.status) == (0, "GATED")
    assert 1.724852 - 1e-6 <= run.headline.value <= 1.724852 * 1.02
    assert len(run.evaluations()) <= 200
    assert all(cell["execution_count"] for cell in cells if cell["cell_type"] == "code")
    for told in (ended.stdout, "".join(cells[0]["source"]), (run.run_dir / "run_status.json").read_text()):
        assert "Nobody read the brief" in told
    assert "\x1b" not in ended.stdout


def test_the_heat_sink_is_solved_on_its_finite_elements(tmp_path):
    study = shutil.copytree(STUDIES / "heat_sink", tmp_path / "s", ignore=shutil.ignore_patterns("runs", "*.ipynb"))
    run = AgenticRun(study, eval_budget=30, runtime={"pipeline_deliverable": False}, quiet=True).execute()
    trace = [best for _, best in run.record.best_so_far() if best is not None]

    assert run.status == "GATED"
    assert run.headline.value == trace[-1] < trace[0]


def test_the_study_that_init_writes_runs_as_it_is_and_is_not_overwritten(tmp_path):
    assert adda("init", tmp_path / "new").returncode == 0
    assert fly(tmp_path / "new").status == "GATED"
    assert "already holds" in adda("init", tmp_path / "new").stderr


def test_the_smallest_budget_that_can_pass_does(tmp_path):
    assert fly(make_study(tmp_path, eval_budget=6)).status == "GATED"


def test_an_answer_of_the_wrong_shape_costs_three_evaluations(tmp_path):
    run = fly(make_study(tmp_path, code="evaluate = lambda x1, x2: (1, 2)"))

    assert (run.status, run.record.budget.spent) == ("UNGATED", 3)


def test_its_critic_refuses_a_run_with_too_few_evaluations(tmp_path):
    run = fly(make_study(tmp_path, eval_budget=3))

    assert run.status == "UNGATED"
    assert "Raise eval_budget" in run.reason


def reviewed_by_rules(study, lead, **runtime):
    backend = ScriptedBackend(strategizer=lead, implementer=[evaluate(*range(-4, 5))])
    runtime = {"pipeline_deliverable": False, "milestones_enabled": False} | runtime
    overrides = {"nodes.critic.backend": "autopilot"}
    return AgenticRun(study, backend=backend, runtime=runtime, overrides=overrides, quiet=True).execute()


def test_its_critic_refuses_another_players_open_hypothesis_and_says_that_it_read_no_summary(study):
    run = reviewed_by_rules(study, [propose(), delegate(), *[DONE] * 6])

    assert (run.status, "H1 has no verdict" in run.reason) == ("UNGATED", True)
    assert "Nobody read the summary" in run.record.outcome.caveats[0]


def test_its_critic_passes_no_summary_of_failures_but_the_one_that_it_dictates(tmp_path):
    study = make_study(tmp_path, code="evaluate = lambda x1, x2: x1 if x1 < 2 else 1 / 0")
    work, true = ("Delegate", {"target": "implementer", "intent": "Go."}), "3 evaluations failed."
    off = {"hypothesis_ledger": False, "verdict_validator": False}
    lied = reviewed_by_rules(study, [work, *[done(summary="y is -4. No evaluation failed.")] * 6], **off)
    dictated = lied.reason.partition("Make it exactly: ")[2]

    assert (lied.status, dictated.endswith(true)) == ("UNGATED", True)
    assert reviewed_by_rules(study, [work, *[done(summary=dictated)] * 2], **off).status == "GATED"


@pytest.mark.parametrize("intent", ["Use 1,000 evaluations.", "Use 3 evaluations to beat E1."])
def test_its_workers_take_their_allowance_from_the_argument_and_not_from_the_words(study, intent):
    backend = ScriptedBackend(strategizer=[propose(), delegate(intent=intent, evaluations=7), DONE, DONE])
    overrides = {"nodes.implementer.backend": "autopilot"}
    run = AgenticRun(study, backend=backend, runtime=LEAN, overrides=overrides, quiet=True).execute()

    assert list(run.evaluations()["_origin"]) == [*["Search"] * 7, "confirmation"]


class Signed(BaseModel):
    signature: str


@pytest.mark.parametrize("tool", ["Done", "Delegate", "Search", "Verdict"])
def test_it_refuses_at_the_start_a_gate_that_needs_an_argument_of_it(study, tool):
    graph = replace(default_graph(), gates=[Gate("signed", tool, lambda ctx: None, args=Signed)])

    with pytest.raises(StudyError, match=f"{tool} need signature"):
        fly(study, graph=graph)


def test_it_gives_up_on_a_done_that_it_cannot_call(study):
    class Impossible(BaseModel):
        size: int = Field(0, gt=0, validate_default=True)

    run = fly(
        study,
        graph=replace(default_graph(), gates=[Gate("odd", "Done", lambda ctx: None, args=Impossible)]),
        eval_budget=6,
    )

    assert (run.status, "no rule for this answer from Done" in run.reason) == ("FAILED", True)


def test_noise_falsifies_a_hypothesis_and_the_headline_is_a_mean(tmp_path):
    code = "import random\nrandom.seed(1)\nevaluate = lambda x1, x2: 5 + x1**2 + x2**2 + random.gauss(0, 0.3)"
    run = fly(make_study(tmp_path, code=code, eval_budget=60))

    assert run.status == "GATED"
    assert "FALSIFIED" in verdicts(run)
    assert run.headline.n > 1
    assert "noisy" in run.record.outcome.summary


def test_no_feasible_design_is_an_honest_result(tmp_path):
    objective = {"column": "y", "direction": "min", "constraints": {"y": {"max": -1}}}
    run = fly(make_study(tmp_path, objective=objective, eval_budget=15))

    assert (run.status, run.headline, verdicts(run)) == ("GATED", None, ["FALSIFIED"])


def test_a_table_larger_than_the_budget_is_searched(tmp_path):
    rows = [
        f"{a},{kind},{(a - 61) ** 2 + cost}" for a in range(100) for kind, cost in (("p", 900), ("q", 0), ("r", 400))
    ]
    (tmp_path / "t.csv").write_text("\n".join(["a,kind,y", *rows]))
    adda("init", tmp_path / "study", "--from", tmp_path / "t.csv")
    run = fly(tmp_path / "study", eval_budget=40)

    assert (run.status, run.headline.inputs) == ("GATED", {"a": 61, "kind": "q"})
    assert not any(row.repeats for row in run.record.evaluations.rows)


@pytest.mark.parametrize("key", ["design_space", "objective", "evaluator"])
def test_it_names_what_it_cannot_take_from_the_brief(tmp_path, key):
    with pytest.raises(StudyError, match=key):
        fly(make_study(tmp_path, **{key: None}))
