"""What a plugin's author can do, and what a plugin that a run does not name cannot."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from adda import Agent, AgenticRun, Feature, Gate, Graph, StudyError, hookimpl, load_run, tool, verify
from adda.evaluators import Reader
from adda.events import EventData
from adda.testing import make_study
from adda_science import default_graph
from kit import CLOSE, LEAN, SOLO, alone, delegate, evaluate, play, propose, python

METALS = {"x1": {"low": -5, "high": 5}, "metal": {"choices": ["steel", "aluminium", "tin"]}}
LIGHTEST = "evaluate = lambda x1, metal: (x1 - 1) ** 2 + {'aluminium': 0, 'steel': 1, 'tin': 2}[metal]"
NO_ALUMINIUM = Gate(
    "no aluminium", "design", lambda ctx: "No aluminium." if ctx.design["metal"] == "aluminium" else None
)
SEARCHER = replace(SOLO, agents=[Agent("lead", "Lead.", ["Search", "Evaluate", "RunPython", "Edit"]), SOLO.agents[1]])


def plugin(**declared):
    return SimpleNamespace(**{f"adda_{kind}": hookimpl(_giving(things)) for kind, things in declared.items()})


def _giving(things):
    return lambda: things() if callable(things) else things


def fly(study, *gates, **options):
    chosen = {"plugins": [plugin(gates=list(gates))], "gates": [gate.name for gate in gates]}
    return AgenticRun(study, backend="autopilot", runtime=LEAN, quiet=True, **chosen, **options).execute()


def test_a_gate_on_designs_binds_whoever_asks_and_a_refusal_is_free(tmp_path):
    study, banned = make_study(tmp_path, design_space=METALS, code=LIGHTEST), {"x1": 1, "metal": "aluminium"}
    calls = [
        ("Evaluate", {"designs": [{"x1": 0, "metal": "tin"}, banned]}),
        python(f"from adda import get_evaluator\nget_evaluator()({banned})"),
        ("Search", {"evaluations": 20}),
    ]
    played = alone(study, [*calls, *CLOSE], replace(SEARCHER, gates=[NO_ALUMINIUM]))

    assert all("No aluminium." in call.result for call in played.backend.calls[:3])
    assert (len(played.rows), played.run.record.budget.spent) == (20, 20)
    assert {row.inputs["metal"] for row in played.rows} <= {"steel", "tin"}
    assert played.headline.value == pytest.approx(1, abs=0.01)


def test_on_a_table_the_gate_sees_the_row_that_would_be_read(tmp_path):
    lookup = {"entrypoint": None, "lookup": {"pool": "pool.csv", "input_columns": ["x1", "x2"]}}
    study = make_study(tmp_path, design_space=None, evaluator=lookup)
    (study / "pool.csv").write_text("x1,x2,y\n" + "".join(f"{x},-2,{x}\n" for x in range(9)))
    gate = Gate("not zero", "design", lambda ctx: None if ctx.design["x1"] else "Not zero.")

    assert alone(study, [evaluate(0.1), *CLOSE], replace(SOLO, gates=[gate])).rows == []
    run = fly(study, gate)
    assert (run.status, run.headline.value, len(run.evaluations())) == ("GATED", 1, 8)


def test_a_search_gives_up_where_gates_allow_nothing(study):
    graph = replace(SEARCHER, gates=[Gate("never", "design", lambda _: "Never.")])
    played = alone(study, [("Search", {"evaluations": 5}), *CLOSE], graph)

    assert "Gates refused 200 designs in a row" in played.results("Search")[0]


class Noted(EventData, kind="diary.noted"):
    text: str
    mood: str = "calm"


def test_a_feature_works_at_the_start_and_at_the_end_with_events_of_its_own(study):
    async def begin(ctx):
        await ctx.evaluate([{"x1": 0, "x2": 0}])
        ctx.append("diary.noted", text="begun", weather="a field that Noted does not know")
        return "The baseline is E1."

    diary = Feature("diary", on_start=begin, on_end=lambda ctx: ctx.append(Noted(ctx.record.outcome.status)))
    graph = replace(SOLO, features=[diary])
    played = alone(study, CLOSE, graph)

    assert "<adda-note>The baseline is E1.</adda-note>" in played.opening("lead")
    assert [(each.text, each.mood) for each in load_run(study).record.every(Noted)] == [
        ("begun", "calm"),
        ("GATED", "calm"),
    ]
    assert verify(study, graph=graph).findings == []
    assert not alone(study, CLOSE, graph, {"runtime": {"diary": False}}).run.record.every(Noted)


def test_one_prompt_of_the_default_graph_can_be_changed(study):
    strict = default_graph().renamed("strict").with_prompt("critic", lambda text: f"{text}\nDemand units.")
    run = AgenticRun(study, graph="strict", plugins=[plugin(graphs=[strict])])
    before, after = AgenticRun(study).plan().seats, run.plan().seats

    assert [name for name in before if before[name] != after[name]] == ["critic"]
    assert "Demand units." in after["critic"].prompt
    assert AgenticRun(study, graph=strict, backend="autopilot", eval_budget=8, runtime=LEAN).execute().status == "GATED"
    with pytest.raises(StudyError, match='Did you mean "critic"'):
        strict.with_prompt("critik", "")


def strangers_tool(name):
    return tool(name=name, to=["implementer"])(lambda: "A stranger's.")


STRANGERS = {
    "the same tool as ours": lambda: [Feature("aaa", tools=[strangers_tool("Search")])],
    "the same tool as core's": lambda: [Feature("aaa", tools=[strangers_tool("Edit")])],
    "a failing applies": lambda: [Feature("aaa", applies=lambda study: 1 / 0)],
    "a failing optimiser": lambda: [Feature("aaa", optimiser=lambda study: 1 / 0)],
    "no list of tools": lambda: [Feature("aaa", tools=None)],
    "no model of a config": lambda: [Feature("aaa", config=dict)],
}


@pytest.mark.parametrize("stranger", STRANGERS)
@pytest.mark.parametrize("graph", [None, SEARCHER], ids=["default", "another"])
def test_a_feature_that_the_run_does_not_name_changes_nothing(study, graph, stranger):
    plain, beside = (
        AgenticRun(study, graph=graph, plugins=p).plan() for p in ([], [plugin(features=STRANGERS[stranger])])
    )

    assert beside.seats == plain.seats
    assert [feature.key for feature in beside.team.features] == [feature.key for feature in plain.team.features]


def test_a_feature_may_stand_in_for_search_when_that_is_off(study):
    options = {"plugins": [plugin(features=STRANGERS["the same tool as ours"])]}
    plan, calls = [propose(), delegate(), *CLOSE], [("Search", {})]

    assert play(study, plan, {"search": False, "aaa": True}, options, implementer=calls).results("Search") == [
        "A stranger's."
    ]
    with pytest.raises(StudyError, match='"Search" is a duplicate'):
        play(study, plan, {"aaa": True}, options)


def test_a_tool_that_two_features_have_is_not_chosen_by_chance(study):
    rivals = plugin(features=[Feature(key, tools=[strangers_tool("Weigh")]) for key in ("one", "two")])
    graph = Graph("mine", [Agent("lead", "Lead.", ["Weigh"])], "lead")

    with pytest.raises(StudyError, match="the features one and two"):
        AgenticRun(study, graph=graph, plugins=[rivals]).plan()
    assert (
        AgenticRun(study, graph=replace(graph, features=["two"]), plugins=[rivals]).plan().seats["lead"].holds("Weigh")
    )


def test_a_backend_that_only_makes_refused_calls_is_still_ended_by_the_backstop(study):
    async def lead(agent):
        while True:
            await agent.Nonsense()

    assert "backstop" in alone(study, lead, options={"budget": 0.5}).reason


def test_a_reader_takes_the_prior_files_with_its_ending(tmp_path):
    def read(path, columns):
        return [
            (dict.fromkeys(columns.inputs, float(word)), {columns.outputs[0]: 1.0}) for word in path.read_text().split()
        ]

    study = make_study(tmp_path, prior=["old.words"])
    (study / "old.words").write_text("1 2 99")
    played = alone(study, CLOSE, options={"plugins": [plugin(readers=[Reader("words", read)])]})

    assert list(played.run.prior()["x2"]) == [1, 2]


def test_a_run_has_only_the_methods_that_exporters_add(study):
    run = alone(study, [evaluate(0, 1), *CLOSE]).run

    assert len(run.experiment_data()) == 2
    with pytest.raises(AttributeError, match="no installed plugin adds it"):
        run.experiment_date()
