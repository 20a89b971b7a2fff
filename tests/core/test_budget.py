"""One budget, for the run and for each delegation's allowance."""

import pytest

from adda import Agent, Edge, Graph
from adda.testing import make_study
from kit import CLOSE, HANDS, alone, delegate, evaluate, in_turn, play, propose, python

FIFTEEN = [x / 4 for x in range(15)]
WAYS = {
    "one batch": [evaluate(*FIFTEEN)],
    "one at a time": [evaluate(x) for x in FIFTEEN],
    "a search": [("Search", {"evaluations": 15}), ("Search", {"evaluations": 15})],
    "code": [python(f"from adda import get_evaluator\nget_evaluator().map([dict(x1=x, x2=0) for x in {FIFTEEN}])")],
}


@pytest.mark.parametrize("way", WAYS)
def test_a_worker_cannot_pass_its_allowance(tmp_path, way):
    study = make_study(tmp_path, eval_budget=15, evaluator={"workers": 3})
    played = play(study, [propose(), delegate(evaluations=10), *CLOSE], implementer=WAYS[way])

    assert len(played.rows) == played.run.record.budget.spent == 10
    assert "may make 10 evaluations" in played.opening("implementer")
    assert played.run.record.budget.left() == 5


def test_an_allowance_covers_the_delegations_below_it_and_no_others(study):
    agents = [Agent("lead", "Lead."), Agent("boss", "Manage.", HANDS), Agent("hand", "Work.", HANDS)]
    graph = Graph("deep", agents, "lead", [Edge("lead", "boss"), Edge("boss", "hand"), Edge("lead", "hand")])

    def to(target, count):
        return "Delegate", {"target": target, "intent": "Go.", "evaluations": count}

    boss = [evaluate(0), to("hand", 9), evaluate(1)]
    played = alone(
        study, [to("boss", 3), to("hand", 4), to("hand", 0), *CLOSE], graph, boss=boss, hand=[evaluate(*FIFTEEN)]
    )

    assert [row.delegation for row in played.rows] == ["D001"] + ["D002"] * 2 + ["D003"] * 4
    assert played.results("Evaluate")[2].startswith("ERROR: The allowance of D001, 3 in all, is spent.")


def test_search_spends_what_is_left_of_the_budget_and_then_nothing(tmp_path):
    calls = [evaluate(*FIFTEEN[:9]), ("Search", {"evaluations": 50}), ("Search", {"evaluations": 50})]
    played = play(make_study(tmp_path, eval_budget=10), [propose(), delegate(), *CLOSE], implementer=calls)

    assert [row.origin for row in played.rows] == ["Evaluate"] * 9 + ["Search"]
    assert played.results("Search")[1].startswith("ERROR: Search made no evaluation. The budget of 10")


def test_searches_at_once_share_the_budget(tmp_path):
    study = make_study(tmp_path, eval_budget=15, evaluator={"workers": 4})
    waits = [("Wait", {"delegation_id": name}) for name in ("D001", "D002")]
    plan = [propose(), delegate(wait=False), delegate(wait=False), *waits, *CLOSE]

    assert len(play(study, plan, implementer=[("Search", {"evaluations": 10})]).rows) == 15


def test_an_outage_is_charged_neither_to_the_run_nor_to_the_allowance(tmp_path):
    code = """
        class InfrastructureError(Exception): ...
        calls = []
        def evaluate(x1, x2):
            calls.append(x1)
            if len(calls) == 2:
                raise InfrastructureError("no licence")
            return x1
    """
    plan = [propose(), delegate(evaluations=2), *CLOSE]
    played = play(make_study(tmp_path, code=code), plan, implementer=in_turn([evaluate(1, 2, 3)]))

    assert [(row["_state"], row["_cost"]) for row in played.file("evaluations.csv")] == [
        ("ok", "1"),
        ("infrastructure", "0"),
        ("ok", "1"),
    ]
    assert played.file("run_status.json")["evaluations"]["total"] == 2
