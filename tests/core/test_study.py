"""Configs and briefs as people write them, and bad studies."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adda import AgenticRun, StudyError, verify
from adda.commands import load_study
from adda.testing import make_study
from kit import CLOSE, LEAN, SOLO, adda, alone, evaluate


def read(study, **overrides):
    return AgenticRun(study, overrides=overrides).plan().study


def with_lines(study, lines):
    (study / "config.yaml").write_text(lines)
    return study


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ({"eval_budgt": 5}, ['"eval_budgt" is not a known key', 'Did you mean "eval_budget"?']),
        ({"runtime": {"science_monitr": False}}, ['Did you mean "science_monitor"?']),
        ({"runtime": {"hypothesis_ledger": False}}, ["`verdict_validator: false`"]),
        ({"code": "import abaqus"}, ["No module named 'abaqus'", "evaluator.python"]),
        ({"code": "def evaluate(a, b): ..."}, ['takes no "x1"']),
        ({"objective": {"column": "yy", "direction": "min"}}, ['objective.column is "yy"', 'Did you mean "y"?']),
        ({"funnel": ["valid"]}, ['funnel is "valid"']),
        ({"backend": "claud"}, ['Did you mean "claude"?']),
        ({"evaluator": {"entrypoint": "workspace/evaluater.py:evaluate"}}, ["workspace/evaluator.py"]),
        ({"evaluator": {"python": "/no/python"}}, ["/no/python could not be started"]),
        ({"prior": ["old.csv"]}, ["There is no table at", "old.csv"]),
        ({"objective": None}, ["Autopilot cannot read the brief", "objective"]),
        ({"brief": " "}, ["PROBLEM_STATEMENT.md is empty"]),
    ],
)
def test_a_bad_study_exits_2_with_the_fix_and_spends_nothing(tmp_path, config, said):
    ended = adda("run", make_study(tmp_path, **{"backend": "autopilot"} | config))

    assert ended.returncode == 2
    assert [words for words in said if words not in ended.stderr] == []
    assert not (tmp_path / "runs").exists()


def test_a_missing_brief_exits_2_and_points_at_a_misnamed_one(study):
    (study / "PROBLEM_STATEMENT.md").rename(study / "problem_statement.md.txt")
    ended = adda("run", study)

    assert ended.returncode == 2
    assert "Rename problem_statement.md.txt" in ended.stderr


def test_a_study_needs_only_its_brief(study):
    (study / "config.yaml").unlink()

    assert read(study).config.backend == "claude"


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("01:00:00", 3600), ("1:00:00", 3600), ("30:00:00", 108_000), ("3600", 3600), ("45m", 2700), ("1h 30min", 5400)],
)
def test_a_budget_means_what_a_person_means(study, written, seconds):
    assert read(with_lines(study, f"budget: {written}")).config.budget == seconds


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("budget: 1:30", "ambiguous"),
        ("seed: 1\nseed: 2", 'line 2: "seed" is given twice'),
        ("objective:\n\tcolumn: y", "line 2.*indent with spaces"),
        ("design_space: {x: {low: 2, high: 1}}", "low less than high"),
        ("eval_budget: 1,000", "eval_budget is '1,000'"),
        ("evaluator: {output_names: [y]}", "entrypoint"),
        ("#" * 1_000_001, "over 1,000,000 bytes"),
        ("study:\n- &a0 [x]\n" + "".join(f"- &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "aliases stand for"),
        ("study: &loop [*loop]", "inside its own value"),
        ("study: " + "[" * 100_000, "nested over 250 deep.*files of its own"),
        ("study:\n- &a0 []\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(300)), "nested over 250 deep"),
        ("seed: " + "9" * 5000, "line 1.*cannot be read"),
        (f"design_space: {{n: {{low: 0, high: {2**64}, type: integer}}}}", "design_space.n.*Narrow the range"),
        ("objective: {column: y, direction: min, constraints: {g: {min: 2.5, max: 2.5}}}", "min: 2.475, max: 2.525"),
    ],
    ids=range(14),
)
def test_an_unclear_config_is_refused_with_the_cause(study, lines, said):
    with pytest.raises(StudyError, match=said):
        read(with_lines(study, lines))


def test_exponents_are_numbers_and_no_and_on_are_labels(study):
    lines = "design_space:\n  t: {low: 1e-3, high: 1.0e3}\n  lid: {choices: [no, on]}\nruntime:\n  search: no"
    plan = AgenticRun(with_lines(study, lines)).plan()
    space = plan.study.config.design_space

    assert (space["t"].bounds, space["lid"].choices) == ((0.001, 1000), ("no", "on"))
    assert plan.team.features_off == ("search",)


def test_a_choice_with_a_leading_zero_reaches_the_evaluator_as_that_label(tmp_path):
    study = make_study(tmp_path, code="def evaluate(x1, x2): return len(x2)")
    config = """
    seed: 010
    design_space: {x1: {low: 00.5, high: 010}, x2: {choices: [010, 10, 0, 0.5]}}
    evaluator: {entrypoint: "workspace/evaluator.py:evaluate", output_names: [y]}
    """
    played = alone(with_lines(study, config), [evaluate(10, x2="010"), *CLOSE])

    assert (played.rows[0].inputs, played.rows[0].outputs) == ({"x1": 10, "x2": "010"}, {"y": 3})
    for stored in (read(study).config, load_study(played.run.run_dir / "inputs").config):
        assert (stored.seed, stored.design_space["x2"].choices) == (10, ("010", 10, 0, 0.5))


def test_a_config_at_the_limits_runs_and_verifies(tmp_path):
    space = {name: {"low": -4 * 10**18, "high": 4 * 10**18, "type": "integer"} for name in ("x1", "x2")}
    study = make_study(tmp_path, design_space=space, backend="autopilot", eval_budget=10, runtime=LEAN)
    with (study / "config.yaml").open("a") as config:
        config.write(f"study: [&deep {'[' * 248}{']' * 248}, *deep]")

    assert AgenticRun(study, quiet=True).execute().status == "GATED"
    assert verify(study).ok


@pytest.mark.parametrize(("x1", "hinted"), [(3, False), (3.001, True)])
def test_a_whole_number_may_be_asked_for_exactly_and_missing_it_gets_a_hint(tmp_path, x1, hinted):
    objective = {"column": "y", "direction": "min", "constraints": {"y": {"min": 4, "max": 4}}}
    played = alone(make_study(tmp_path, objective=objective), [evaluate(x1), *CLOSE])

    assert (played.headline is None) == ("a tolerance apart" in adda("status", tmp_path).stdout) == hinted


def test_a_stored_run_verifies_and_resumes_with_a_problem_that_a_new_run_is_refused(tmp_path, monkeypatch):
    objective = {"column": "y", "direction": "min", "constraints": {"y": {"min": 0.25, "max": 0.25}}}
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("adda.study.study.why_unsolvable", lambda config: ())
        alone(study := make_study(tmp_path, objective=objective), [evaluate(1.5), *CLOSE])

    assert "Give it a tolerance" in adda("run", study).stderr
    assert verify(study, graph=SOLO).ok
    assert alone(study, CLOSE, options={"resume_from": True}).headline.value == 0.25


def test_files_from_windows_read_like_clean_ones(study):
    clean = read(study)
    for name in ("config.yaml", "PROBLEM_STATEMENT.md"):
        (study / name).write_text((study / name).read_text() + "\n", encoding="utf-8-sig", newline="\r\n")

    assert read(study) == clean


def test_a_config_copied_from_a_web_page_reads_like_a_clean_one(study):
    clean, path = read(study), study / "config.yaml"
    path.write_text(path.read_text().replace(" ", "\N{NO-BREAK SPACE}"), encoding="utf-8")

    assert read(study) == clean


def test_an_argument_wins_over_the_config(tmp_path):
    study = make_study(tmp_path, runtime={"search": False, "science_monitor": False})

    assert AgenticRun(study, runtime={"search": True}).plan().team.features_off == ("science_monitor",)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.integers(0, 59), st.integers(1, 59))
def test_every_spelling_of_a_time_gives_the_same_seconds(tmp_path_factory, hours, minutes, seconds):
    study, total = make_study(tmp_path_factory.mktemp("study")), 3600 * hours + 60 * minutes + seconds
    spellings = (f"{hours}:{minutes:02}:{seconds:02}", f"{hours}h {minutes}m {seconds}s", str(total))

    assert {read(study, budget=text).config.budget for text in spellings} == {total}
