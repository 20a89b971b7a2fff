"""The record holds the design that the solver was given."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adda import AgenticRun, StudyError
from adda.problem import Space, Variable
from adda.testing import make_study
from adda_adapter.placeholders import Placeholders
from kit import CLOSE, LEAN, alone, evaluate

# It reads 20 characters of a field, and reports what it read.
SOLVER = """{
  a = substr($1, 1, 20) + 0; b = substr($2, 1, 20) + 0
  printf "y = %.17g\\na = %.17g\\nb = %.17g\\n", (a - 1.03) ^ 2 + (b + 2) ^ 2, a, b
}"""


def echoing(folder, template, **config):
    command = {"run": ["awk", SOLVER, "deck.inp"], "templates": "deck.inp", "result": "stdout"}
    study = make_study(
        folder, evaluator={"entrypoint": None, "command": command, "output_names": ["y", "a", "b"]}, **config
    )
    (study / "deck.inp").write_text(template)
    return study


def with_x1(**variable):
    return {"x1": variable, "x2": {"choices": [-2]}}


def searched(study):
    run = AgenticRun(study, backend="autopilot", runtime=LEAN, quiet=True).execute()
    rows = run.record.evaluations.rows
    assert all(list(row.inputs.values()) == [row.outputs["a"], row.outputs["b"]] for row in rows)
    return run, Counter(tuple(row.inputs.values()) for row in rows if row.origin == "Search")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["", "8", "12.4e", ".3g", "9.2f", "<+10.5g", ".17g"]), min_size=1, max_size=3),
    st.floats(-999.9876, 876.54321),
)
def test_a_rounded_value_is_near_inside_the_range_stable_and_written_exactly(specs, value):
    placeholders = Placeholders("{{x:" + spec + "}}" for spec in specs)
    space = Space({"x": Variable(low=-999.9876, high=876.54321)})
    rounded = placeholders.round_design({"x": value}, space)

    assert space.admit(rounded) == rounded == placeholders.round_design(rounded, space)
    assert rounded["x"] == pytest.approx(value, rel=0.01, abs=0.005)
    for spec in specs:
        text = format(rounded["x"], spec)
        assert float(text) == rounded["x"]
        assert len(text) <= {"": 20, "8": 8, "12.4e": 12, "9.2f": 9, "<+10.5g": 10}.get(spec, 99)


@pytest.mark.parametrize(
    ("template", "variable", "asked", "given"),
    [
        ("{{x1}}", {"low": 0, "high": 1}, 1 / 3, 1 / 3),
        ("{{x1}}", {"low": 0, "high": 1}, 2.3424591234567892e-05, 2.34245912345679e-05),
        ("{{x1:8.2f}}", {"low": 0, "high": 1}, 0.00486, 0),
        ("{{x1:8.2f}}", {"low": 0.001, "high": 1}, 0.00486, 0.01),
        ("{{x1:.2f}}", {"low": 0, "high": 0.999}, 0.999, 0.99),
        ("{{x1:8}}", {"low": 900, "high": 2000}, 1234.56789, 1234.568),
        ("{{x1:.1e}}", {"low": 1, "high": 9000, "type": "integer"}, 1284, 1300),
        ("{{x1:.3f}}", None, 0.12345, 0.123),
    ],
)
def test_the_record_holds_what_the_solver_read(tmp_path, template, variable, asked, given):
    study = echoing(tmp_path, template + " {{x2}}", design_space=variable and with_x1(**variable))
    row = alone(study, [evaluate(asked), *CLOSE]).rows[0]

    assert (row.inputs["x1"], row.outputs["a"]) == (given, given)


def test_a_sign_before_a_placeholder_counts_towards_its_width(tmp_path):
    row = alone(echoing(tmp_path, "-{{x1}} {{x2}}"), [evaluate(2.34245912345679e-05), *CLOSE]).rows[0]

    assert row.inputs["x1"] == -row.outputs["a"] == pytest.approx(2.34245912345679e-05, rel=1e-12)


@pytest.mark.parametrize(
    ("spec", "variable", "said"),
    [
        ("8.5f", {"low": 900, "high": 2000}, r"over 8 characters. Write \{\{x1:8\}\}"),
        ("5.2f", {"low": -10, "high": 10}, "over 5 characters"),
        ("3d", {"low": 1, "high": 1000, "type": "integer"}, "over 3 characters"),
        ("4", {"choices": ["steel"]}, "over 4 characters"),
        ("8.2f", {"low": 0.001, "high": 0.009}, "too coarse"),
        ("8.2f", {"low": 1e-4, "high": 10, "log": True}, "too coarse"),
        (".1f", {"choices": [0.2, 0.25]}, "too coarse"),
        (".3", {"choices": ["steel"]}, "too coarse"),
        ("d", {"low": 0, "high": 10}, "no Python format"),
        ("F8.3", {"low": 0, "high": 10}, "no Python format"),
    ],
)
def test_a_format_that_does_not_suit_its_variable_is_refused_before_the_run(tmp_path, spec, variable, said):
    with pytest.raises(StudyError, match=said):
        alone(echoing(tmp_path, "{{x1:" + spec + "}} {{x2}}", design_space=with_x1(**variable)), CLOSE)


def test_with_no_design_space_a_design_that_overflows_is_refused_at_no_cost(tmp_path):
    played = alone(echoing(tmp_path, "{{x1:8.5f}} {{x2}}", design_space=None), [evaluate(1234.5), *CLOSE])

    assert (list(played.rows), "over 8 characters" in played.results("Evaluate")[0]) == ([], True)


@pytest.mark.parametrize("workers", [1, 3])
def test_search_finds_the_best_rounded_design_and_does_not_buy_it_again_and_again(tmp_path, workers):
    study = echoing(tmp_path, "{{x1:.1f}} {{x2:.1f}}", eval_budget=40)
    (study / "config.yaml").write_text((study / "config.yaml").read_text() + f"  workers: {workers}\n")
    run, bought = searched(study)

    assert (run.status, run.headline.inputs) == ("GATED", {"x1": 1, "x2": -2})
    assert 30 < len(bought) >= bought.total() - 1


def test_search_stops_when_it_has_tried_every_rounded_design(tmp_path):
    _, bought = searched(echoing(tmp_path, "{{x1:.0f}} {{x2}}", design_space=with_x1(low=-5, high=5)))

    assert sorted(x1 for x1, _ in bought) == list(range(-5, 6))
    assert bought.total() <= 12


def test_a_prior_row_that_cannot_be_written_is_tried_once_as_it_can(tmp_path):
    study = echoing(tmp_path, "{{x1:.2f}} {{x2:.2f}}", eval_budget=12, prior=["old.csv"])
    (study / "old.csv").write_text("x1,x2,y,a,b\n4.0001,4.0001,-1,0,0\n")
    _, bought = searched(study)

    assert [design for design in bought if abs(design[0] - 4) + abs(design[1] - 4) < 0.1] == [(4, 4)]
