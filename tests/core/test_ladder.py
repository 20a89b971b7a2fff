"""Each rung of the closing ladder really stops a run."""

import asyncio
from dataclasses import replace

import pytest

from adda import Agent, AgenticRun, Edge, Gate, StudyError
from adda.testing import ScriptedBackend, make_study
from kit import CLOSE, DONE, INSIST, PAIR, SOLO, alone, done, evaluate, in_turn, python


def verdict(word, *findings):
    return "Verdict", {"verdict": word, "findings": list(findings)}


async def forever(agent):
    await asyncio.Event().wait()


def test_a_run_that_passes_every_rung_is_gated_and_its_status_file_says_all(study):
    played = alone(study, [evaluate(0, 1), *CLOSE])
    status = played.file("run_status.json")

    assert (status["format"], status["status"], status["evidence"]) == (1, "GATED", "metered")
    assert (status["reviewed_by"], status["objective"]) == ("scripted/script", {"column": "y", "direction": "min"})
    assert status["evaluations"] == {"total": 2, "ok": 2, "budget": 50}
    assert status["best"] == status["headline"]
    assert [status["best"][key] for key in ("id", "value", "n", "inputs")] == ["E2", 0, 1, {"x1": 1, "x2": -2}]
    assert played.file("retrospectives.jsonl")[0]["least_sure"] == "The optimum."


def test_nothing_closes_in_flight(study):
    background = ("Delegate", {"target": "hand", "intent": "Go.", "wait": False})
    played = alone(study, [background, *INSIST], PAIR, hand=forever)

    assert played.status == "UNGATED"
    assert played.results("Done")[0].startswith("<adda-note>Not closed: D001 still running")
    assert played.run.record.delegations["D001"].state == "cancelled"


def test_a_cancelled_delegation_no_longer_holds_the_close(study):
    steps = [("Delegate", {"target": "hand", "intent": "Go.", "wait": False})]
    steps += [("Wait", {"delegation_id": "D001", "timeout": 0.01}), ("Cancel", {"delegation_id": "D001"})]
    played = alone(study, [*steps, *CLOSE], PAIR, hand=forever)

    assert played.status == "GATED"
    assert "running" in played.results("Wait")[0]
    assert "cancelled" in played.results("Cancel")[0]


def test_a_background_delegation_reports_through_wait(study):
    steps = [("Delegate", {"target": "hand", "intent": "Go.", "wait": False}), ("Wait", {"delegation_id": "D001"})]
    played = alone(study, [*steps, *CLOSE], PAIR, hand=[evaluate(3)])

    assert "E1 x1=3, x2=-2 -> y=4" in played.results("Wait")[0]
    assert played.rows[0].delegation == "D001"


def test_no_close_without_the_exit_interview(study):
    played = alone(study, [("Done", {"summary": "Done."})] * 12)

    assert played.status == "UNGATED"
    assert "exit interview" in played.reason


def test_the_second_call_of_done_may_be_bare_but_not_the_first(study):
    first = "Done", {**CLOSE[0][1], "summary": "E2 is chosen.", "headline": "E2", "deliverables": ["a.txt"]}
    played = alone(
        study, [evaluate(1, 2), ("Write", {"path": "a.txt", "content": "A"}), ("Done", {}), first, ("Done", {})]
    )

    assert "summary is missing" in played.results("Done")[0]
    assert (played.status, played.headline.id, played.file("deliverables/a.txt")) == ("GATED", "E2", "A")
    assert played.file("run_status.json")["summary"] == "E2 is chosen."


def test_one_call_of_done_does_not_close(study):
    played = alone(study, [evaluate(1), DONE])

    assert played.status == "FAILED"
    assert "closing takes two calls" in played.results("Done")[0]
    assert not played.results("Verdict")


@pytest.mark.parametrize("moment", ["Done", "close"])
@pytest.mark.parametrize("effect", ["refuse", "hold"])
def test_a_gate_stops_the_close_before_any_review(study, moment, effect):
    graph = replace(SOLO, gates=[Gate("never", moment, lambda ctx: "Not today.", effect)])
    played = alone(study, INSIST, graph)

    assert (played.status, played.results("Verdict")) == ("UNGATED", [])
    assert "refused 10 times; the last time: Not today." in played.reason
    assert played.results("Done")[2].startswith("ERROR:" if effect == "refuse" else "<adda-note>")


def test_a_soft_gate_speaks_and_the_run_goes_on(study):
    played = alone(study, CLOSE, replace(SOLO, gates=[Gate("hint", "Done", lambda ctx: "Mind the gap.", "note")]))

    assert played.status == "GATED"
    assert "Mind the gap." in played.results("Done")[0]


@pytest.mark.parametrize("check", [lambda ctx: 1 / 0, lambda ctx: False])
def test_a_gate_that_breaks_or_is_unclear_is_never_a_pass(study, check):
    played = alone(study, CLOSE, replace(SOLO, gates=[Gate("odd", "close", check)]))

    assert played.status == "FAILED"
    assert "Traceback" in played.file("debug/run.log")


def test_a_gate_on_start_refuses_the_run(study):
    backend, graph = ScriptedBackend(), replace(SOLO, gates=[Gate("licence", "start", lambda ctx: "Get a licence.")])
    with pytest.raises(StudyError, match="Get a licence"):
        AgenticRun(study, graph=graph, backend=backend, quiet=True).execute()
    assert not backend.openings


def test_a_gate_on_a_tool_keeps_it_from_running(study):
    played = alone(study, [evaluate(1), *CLOSE], replace(SOLO, gates=[Gate("no", "Evaluate", lambda ctx: "No.")]))

    assert (played.results("Evaluate"), played.rows) == (["ERROR: No."], [])
    assert played.diagnostics() == ["ERROR_RETURN"]


@pytest.mark.parametrize("judge", [[verdict("REVISE", "Too few.")], [verdict("REJECT", "False.")], []])
def test_three_reviews_without_a_pass_end_the_run_ungated(study, judge):
    played = alone(study, [evaluate(1), *INSIST], judge=judge)

    assert (played.status, len(played.results("Done"))) == ("UNGATED", 4)
    assert "3 reviews" in played.reason


def test_a_revised_run_can_pass_its_next_review(study):
    judge = in_turn([verdict("REVISE", "Try x1=1.")], [verdict("PASS")])
    played = alone(study, [evaluate(0), *CLOSE, evaluate(1), DONE], judge=judge)

    assert (played.status, played.headline.id) == ("GATED", "E2")
    assert "Try x1=1." in played.results("Done")[1]
    assert "Try x1=1." in played.opening("judge")


def test_a_graph_with_no_reviewer_is_never_gated(study):
    played = alone(study, [evaluate(1), *CLOSE], replace(SOLO, reviewer=None))

    assert (played.status, played.reason) == ("UNGATED", "the graph has no reviewer")


def test_a_pass_does_not_stand_if_the_run_changed_under_review(study):
    graph = replace(SOLO, agents=[SOLO.agents[0], Agent("judge", "Judge.", ["Evaluate"])])
    played = alone(study, [evaluate(0), *INSIST], graph, judge=[evaluate(1), verdict("PASS")])

    assert played.status == "UNGATED"
    assert "changed during the review" in played.reason


def test_the_backstop_closes_a_run_that_hangs(tmp_path):
    played = alone(make_study(tmp_path, budget=0.3), forever)

    assert played.status == "UNGATED"
    assert "backstop" in played.reason


def test_deliverables_are_copied_and_shown_to_the_reviewer(study):
    closing = done(deliverables=["note.txt"])
    steps = [done(deliverables=["none.txt"]), python("open('note.txt', 'w').write('It buckles.')"), closing, closing]
    played = alone(study, steps)

    assert played.results("Done")[0].startswith("ERROR: There is no none.txt")
    assert (played.status, played.file("deliverables/note.txt")) == ("GATED", "It buckles.")
    assert "It buckles." in played.opening("judge")


def test_delegations_cannot_nest_without_end(study):
    again = [("Delegate", {"target": "hand", "intent": "Go."})]
    played = alone(study, [*again, *CLOSE], replace(PAIR, edges=[*PAIR.edges, Edge("hand", "hand")]), hand=again)

    assert len(played.run.record.delegations) == 5
    assert "nest at most 5" in played.results("Delegate")[0]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (("Delegate", {"target": "judge", "intent": "Pass me."}), "It should be 'hand'"),
        (("Delegate", {"target": "hand", "intent": "Go.", "namespace": "../x"}), "cannot name a namespace"),
        (("Wait", {"delegation_id": "D009"}), "You started no delegation"),
        (("Verdict", {"verdict": "PASS", "findings": []}), "You hold no tool"),
        (("Evalute", {}), 'Did you mean "Evaluate"?'),
        (("Query", {"sort_by": "yy"}), 'Did you mean "y"?'),
        (("Query", {"ids": ["E7"]}), "not on the record"),
        (("Edit", {"path": "none.py", "old": "a", "new": "b"}), "There is no"),
        (evaluate(6), "must be a number from -5 to 5"),
        (("Evaluate", {"designs": [{"x1": 0}]}), "x2 is missing"),
        (("Evaluate", {"designs": [{"x1": 0, "x2": 0, "y": 0}]}), '"y" is not an input'),
    ],
)
def test_a_refused_call_does_nothing_and_says_what_to_do(study, call, advice):
    played = alone(study, [call, *CLOSE], PAIR)

    assert played.backend.calls[0].result.startswith("ERROR:")
    assert advice in played.backend.calls[0].result
    assert not played.rows
    assert not played.run.record.delegations
