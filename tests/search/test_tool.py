"""The Search tool, as an implementer calls it."""

import pytest

from adda.testing import make_study
from kit import CLOSE, delegate, in_turn, play, propose, register

LOOKUP = {"entrypoint": None, "lookup": {"pool": "pool.csv", "input_columns": ["x1", "x2"]}}


def search(study, *calls, **options):
    script = [("Search", arguments) for arguments in calls]
    return play(study, [propose(), delegate(), *CLOSE], implementer=script, **options)


def designs(played):
    return [tuple(row.inputs.values()) for row in played.rows]


def write_grid(path, shift=0, centre=1):
    axis = [step / 4 - 5 for step in range(41)]
    rows = [f"{a},{b},{(a - centre) ** 2 + (b + 2) ** 2 + shift}" for a in axis for b in axis]
    path.write_text("\n".join(["x1,x2,y", *rows]))


def test_it_finds_the_minimum_stays_within_the_budget_and_says_what_it_learnt(tmp_path):
    played = search(make_study(tmp_path, eval_budget=25), {"evaluations": 40})

    assert (len(played.rows), played.status) == (25, "GATED")
    assert played.headline.value < 1e-4
    for words in ("all that was left", "surrogate explains", "depends most on", "ore budget"):
        assert words in played.results("Search")[0]


def test_with_several_workers_the_seed_decides_the_designs_however_long_each_takes(tmp_path):
    code = "import os, time\ndef evaluate(x1, x2):\n    time.sleep(os.urandom(1)[0] / 2000)\n    return x1**2 + x2**2"
    runs = [make_study(tmp_path / str(n), code=code, evaluator={"workers": 3}, seed=n // 2) for n in range(3)]
    first, again, other = (sorted(designs(search(study, {"evaluations": 14}))) for study in runs)

    assert first == again != other
    assert len(set(first)) == 14


def test_a_second_search_goes_on_from_the_first_and_may_narrow_the_space(study):
    played = search(study, {"evaluations": 8}, {"evaluations": 8, "space": {"x1": {"low": 2, "high": 3}}})

    assert len(set(designs(played))) == 16
    assert all(2 <= x1 <= 3 for x1, _ in designs(played)[8:])


def test_on_a_table_it_asks_only_for_rows_and_for_none_twice(tmp_path):
    study = make_study(tmp_path, design_space=None, evaluator=LOOKUP)
    write_grid(study / "pool.csv")
    played = search(study, {"evaluations": 20})

    assert (played.headline.value, played.headline.evidence) == (0, "lookup")
    assert {row.distance for row in played.rows} == {0}
    assert len(set(designs(played))) == 20


def test_a_small_table_is_used_up(tmp_path):
    study = make_study(tmp_path, design_space=None, evaluator=LOOKUP)
    (study / "pool.csv").write_text("x1,x2,y\n0,0.5,3\n1,0.5,2\n1,0.7,1\n")
    played = search(study, {"evaluations": 20}, {"evaluations": 1})

    assert len(played.rows) == 3
    assert all("Every design in the space has been evaluated" in text for text in played.results("Search"))


def test_the_best_prior_row_is_evaluated_before_it_is_believed(tmp_path):
    study = make_study(tmp_path, prior=["old.csv"])
    write_grid(study / "old.csv")
    played = search(study, {"evaluations": 2})

    assert (played.headline.id, played.headline.value) == ("E1", 0)


def test_prior_rows_of_another_evaluator_do_not_mislead(tmp_path):
    study = make_study(tmp_path, prior=["old.csv"])
    write_grid(study / "old.csv", shift=-30, centre=-3)

    assert search(study, {"evaluations": 25}).headline.value < 1e-3


def test_in_a_namespace_it_learns_only_from_that_store(study):
    plan = [propose(), delegate(), delegate("datagenerator"), delegate(namespace="far"), *CLOSE]
    sim = register("run = lambda x1, x2: 100 + (x1 + 3) ** 2 + (x2 - 3) ** 2", namespace="far")
    played = play(study, plan, implementer=in_turn(*[[("Search", {"evaluations": 20})]] * 2), datagenerator=sim)

    assert min(row.outputs["y"] for row in played.rows if row.store == "far") < 100.01
    assert played.headline.store == "default"


def test_with_nothing_configured_the_caller_gives_the_space_and_the_objective(tmp_path):
    space, goal = {name: {"low": -5, "high": 5} for name in ("x1", "x2")}, {"column": "y", "direction": "min"}
    calls = [{}, {"space": space}, {"space": space, "objective": goal | {"column": "Y"}}]
    calls.append({"space": space, "objective": goal})
    played = search(make_study(tmp_path, design_space=None, objective=None), *({"evaluations": 20} | c for c in calls))

    for result, words in zip(
        played.results("Search"), ("Pass space", "Pass objective", 'Did you mean "y"', "made 20"), strict=True
    ):
        assert words in result


@pytest.mark.parametrize("workers", [1, 3])
def test_it_gives_up_on_an_evaluator_that_never_works(tmp_path, workers):
    study = make_study(tmp_path, code="evaluate = lambda x1, x2: 1 / 0", evaluator={"workers": workers})
    played = search(study, {"evaluations": 50})

    assert len(played.rows) <= 14
    assert "ZeroDivisionError" in played.results("Search")[0]
