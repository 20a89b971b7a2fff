"""`adda doctor` names a faulty plugin, and `adda run` refuses only where that matters."""

import json
import os
from textwrap import dedent

import pytest

from adda import Agent, Graph, tool
from adda.testing import make_study
from kit import CLOSE, SOLO, adda, alone, evaluate

QUICK = ("--set", "eval_budget=8", "--set", "runtime.pipeline_deliverable=false")


def feature(arguments):
    return f"@hookimpl\ndef adda_features(): return [Feature('extra', {arguments})]"


def graph(name, tools=(), prompt="Lead.", features=()):
    declared = f"Graph({name!r}, [Agent('a', {prompt!r}, {tools!r})], 'a', features={features!r})"
    return f"@hookimpl\ndef adda_graphs(): return [{declared}]"


FAULTS = {
    "missing tool": (feature("tools=['Serch']"), 'owns the tool "Serch"', "runtime.extra=true"),
    "missing tag": (feature("sections=['closng']"), "owns the section <closng>", "runtime.extra=true"),
    "missing requirement": (feature("requires=['serch']"), 'requires "serch"', "runtime.extra=true"),
    "unknown tool": (graph("mine", ["Evalute"]), 'Did you mean "Evaluate"?', "graph=mine"),
    "misspelt hook": ("@hookimpl\ndef adda_graph(): ...", 'Did you mean "adda_graphs"?', "graph=mine"),
    "unmarked hook": ("def adda_graphs(): ...", "Put @adda.hookimpl above it", "graph=mine"),
    "broken import": ("import not_installed", "No module named 'not_installed'", "graph=mine"),
    "duplicate": (graph("mine").replace("return [", "return 2 * ["), '"mine" is a duplicate', "graph=mine"),
}


def install(folder, *sources):
    """As pip leaves a package: a module, and its metadata beside it."""
    for number, source in enumerate(sources):
        (info := folder / f"stranger{number}-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: stranger{number}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[adda]\nstranger{number} = stranger{number}\n")
        (folder / f"stranger{number}.py").write_text(
            f"from adda import Agent, Feature, Graph, hookimpl\n{dedent(source)}"
        )
    return os.environ | {"PYTHONPATH": str(folder)}


@pytest.mark.parametrize("fault", FAULTS)
def test_doctor_names_the_fault_and_a_run_that_needs_the_plugin_is_refused(tmp_path, study, fault):
    source, said, naming = FAULTS[fault]
    env = install(tmp_path / "site", source)
    doctor, run = adda("doctor", env=env), adda("run", study, "--backend", "autopilot", "--set", naming, env=env)

    assert (doctor.returncode, run.returncode) == (1, 2)
    assert said in doctor.stdout
    assert said in run.stderr


def test_faulty_plugins_do_not_stop_a_run_that_does_not_name_them(tmp_path, study):
    env = install(tmp_path / "site", *(source for source, _, _ in FAULTS.values()))

    assert adda("run", study, "--backend", "autopilot", *QUICK, env=env).returncode == 0


def test_doctor_names_a_tool_that_a_prompt_still_mentions_when_it_is_off(tmp_path):
    env = install(tmp_path, graph("mine", ["Search"], "Call Search.", ["search"]))

    assert 'still told of Search when the feature "search" is off' in adda("doctor", env=env).stdout


def test_doctor_tries_the_evaluator_and_prints_the_plan(tmp_path):
    study = make_study(tmp_path, backend="autopilot", code="def evaluate(x1, x2): return 1 / x1")
    failing, passing = adda("doctor", study), adda("doctor", study, "--json", "--set", "evaluator.sample={x1: 2}")
    report = json.loads(passing.stdout)

    assert (failing.returncode, passing.returncode, adda("doctor", study, "--no-eval").returncode) == (1, 0, 0)
    assert "ZeroDivisionError" in failing.stdout
    assert "gave y=0.5" in report["checked"]["sample"]
    assert report["plan"]["agents"][0]["agent"] == "strategizer"
    assert not (study / "runs").exists()


def test_plugins_lists_each_kind_with_its_package():
    lines = [line.split() for line in adda("plugins").stdout.splitlines()]

    assert ["lookup", "adda-evaluators"] in lines
    assert ["default", "adda-science"] in lines


def test_a_graph_may_hold_its_own_tool_and_one_of_an_installed_feature(study):
    @tool
    def Double(value: int) -> int:
        """Twice the value."""
        return 2 * value

    mine = Graph("mine", [Agent("lead", "Lead.", [Double, "Search"]), SOLO.agents[1]], "lead", reviewer="judge")
    played = alone(study, [("Double", {"value": "21"}), ("Search", {"evaluations": 3}), evaluate(1), *CLOSE], mine)

    assert (played.status, played.results("Double"), len(played.rows)) == ("GATED", ["42"], 3)
