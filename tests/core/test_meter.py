"""Evaluators as people write them, and the budget."""

import math
import sys
import venv
from concurrent.futures import ThreadPoolExecutor

import pytest

from adda import load_run
from adda.testing import make_study
from kit import CLOSE, alone, evaluate, is_gone, python


def returning(tmp_path, *values, names=("y",)):
    """An evaluator that gives the first expression at x1 = 0, the second at x1 = 1, and so on."""
    code = f"""
    import collections, dataclasses, decimal, numpy as np, pandas as pd
    Pair = collections.namedtuple("Pair", "z y")
    Data = dataclasses.make_dataclass("Data", ["z", "y"])
    def evaluate(x1, x2):
        return eval({values!r}[int(x1)])
    """
    space = {"x1": {"low": 0, "high": 20}, "x2": {"low": -5, "high": 5}}
    study = make_study(tmp_path, code=code, design_space=space, evaluator={"output_names": list(names)})
    return alone(study, [evaluate(*range(len(values))), *CLOSE])


def test_numpy_values_and_bools_are_recorded_as_plain_ones(tmp_path):
    played = returning(
        tmp_path, "np.float32(1.5)", "np.array(2.5)", "np.array([[3]])", "True", "np.int8(4)", "decimal.Decimal('5.5')"
    )

    assert [repr(row.outputs["y"]) for row in played.rows] == ["1.5", "2.5", "3", "1", "4", "5.5"]


def test_named_results_are_read_by_name_and_others_in_order(tmp_path):
    forms = ("Pair(2, 1)", "Data(2, 1)", "{'z': 2, 'y': 1}", "pd.Series({'z': 2, 'y': 1})", "(1, 2)", "np.arange(1, 3)")

    assert [row.outputs for row in returning(tmp_path, *forms, names="yz").rows] == [{"y": 1, "z": 2}] * 6


def test_the_wrong_shape_is_a_failed_row_that_says_what_came(tmp_path):
    played = returning(tmp_path, "1", "None", "(1, 2)", "{'Y': 1}", "'1.5'", "1j", "{'y': 'high'}", "1 / 0")
    said = ["got None", "got 2 values", "no y among", "'1.5'", "1j", "'high'", "ZeroDivisionError"]

    for row, words in zip((row for row in played.rows[1:] if row.origin == "Evaluate"), said, strict=True):
        assert (row.state, row.outputs) == ("failed", {})
        assert words in row.reason


def test_nan_and_infinity_are_recorded_but_never_best(tmp_path):
    played = returning(tmp_path, "(np.nan, 0)", "(-np.inf, 0)", "(3, np.nan)", names="yz")

    assert played.file("run_status.json")["best"]["outputs"] == {"y": 3, "z": None}
    assert [row["y"] for row in played.file("evaluations.csv")] == ["nan", "-inf", "3"]
    assert played.file("record.jsonl")
    assert load_run(tmp_path).evaluations()["y"][1] == -math.inf


def test_a_crash_fails_only_its_own_row(tmp_path):
    code = """
    import ctypes, sys
    def evaluate(x1, x2):
        if x1 == 2:
            print("mesh inverted", file=sys.stderr, flush=True)
            ctypes.string_at(0)
        return x1
    """
    rows = alone(make_study(tmp_path, code=code), [evaluate(1, 2, 3), *CLOSE]).rows

    assert [row.state for row in rows] == ["ok", "failed", "ok"]
    assert "SIGSEGV" in rows[1].reason
    assert "mesh inverted" in rows[1].reason


def test_a_timeout_ends_the_evaluators_children_and_detached_grandchildren(tmp_path):
    code = """
    import subprocess
    def evaluate(x1, x2):
        if x1:
            subprocess.run("echo $$ > pids; setsid sleep 300 & echo $! >> pids; sleep 300", shell=True)
        return 0
    """
    played = alone(make_study(tmp_path, code=code, evaluator={"timeout": 1.5}), [evaluate(1, 0), *CLOSE])

    assert [row.state for row in played.rows] == ["timeout", "ok"]
    assert [is_gone(pid) for pid in played.file("evals/E1/pids").split()] == [True, True]


def test_an_evaluator_may_use_multiprocessing_import_a_neighbour_and_print_a_lot(tmp_path, capfd):
    code = """
    import multiprocessing
    from neighbour import square
    def evaluate(x1, x2):
        print("{}\\n" * 500_000 * int(x1 == 3), end="")
        with multiprocessing.Pool(2) as pool:
            return sum(pool.map(square, [x1, x2]))
    """
    (make_study(tmp_path, code=code) / "workspace/neighbour.py").write_text("def square(x): return x * x")
    played = alone(tmp_path, [evaluate(3, 0), *CLOSE])

    assert [row.outputs for row in played.rows] == [{"y": 13}, {"y": 4}]
    assert len(played.file("evals/E1/output.log")) == 1_500_000
    assert [path.name for path in (played.run.run_dir / "evals").iterdir()] == ["E1"]
    assert capfd.readouterr() == ("", "")


def test_an_evaluator_runs_in_another_environment_that_has_no_adda(tmp_path):
    venv.create(tmp_path / "solver", symlinks=True)
    code = """
    import importlib.util, sys
    def evaluate(x1, x2):
        return {"y": 1, "prefix": sys.prefix, "has_adda": bool(importlib.util.find_spec("adda"))}
    """
    study = make_study(tmp_path / "study", code=code, evaluator={"python": "../solver/bin/python"})
    outputs = alone(study, [evaluate(0), *CLOSE]).rows[0].outputs

    assert outputs["prefix"].endswith("solver")
    assert outputs["prefix"] != sys.prefix
    assert outputs["has_adda"] == 0


def test_the_revision_follows_the_code_its_imports_and_its_files_unless_pinned(tmp_path):
    make_study(tmp_path, code="import part\nevaluate = lambda x1, x2: 0", evaluator={"files": ["mesh.inp"]})
    for name in ("workspace/part.py", "mesh.inp", "workspace/unrelated.py"):
        (tmp_path / name).write_text("")

    def revision(edited, **overrides):
        (tmp_path / edited).write_text("edited = 1")
        return alone(tmp_path, [evaluate(0), *CLOSE], options={"overrides": overrides}).rows[0].revision

    first, same, second, third = map(revision, ["notes.md", "workspace/unrelated.py", "workspace/part.py", "mesh.inp"])
    assert first == same
    assert len({first, second, third}) == 3
    assert revision("notes.md", **{"evaluator.revision": "v2"}) == "v2"


FLAKY = """
from pathlib import Path
class InfrastructureError(Exception): pass
calls = []
def evaluate(x1, x2):
    calls.append(x1)
    if x1 or len(calls) < 3:
        raise InfrastructureError("no licence")
    return 1
"""


def test_an_infrastructure_failure_is_retried_and_not_charged(tmp_path):
    played = alone(make_study(tmp_path, code=FLAKY, eval_limit=1), [evaluate(0), *CLOSE])

    assert [row.state for row in played.rows] == ["infrastructure", "infrastructure", "ok"]
    assert (played.status, played.file("run_status.json")["evaluations"]["total"]) == ("GATED", 1)


def test_five_infrastructure_failures_in_a_row_stop_the_run(tmp_path):
    played = alone(make_study(tmp_path, code=FLAKY), [evaluate(1), *CLOSE])

    assert (played.status, len(played.rows)) == ("FAILED", 5)
    assert "no licence" in played.reason


def test_an_evaluator_that_always_crashes_stops_its_batch_early(tmp_path):
    study = make_study(tmp_path, code="import os\ndef evaluate(x1, x2): os.abort()", evaluator={"workers": 2})
    played = alone(study, [evaluate(*(x / 10 for x in range(40))), *CLOSE])

    assert 5 <= len(played.rows) <= 6
    assert "none has ever succeeded" in played.results("Evaluate")[0]
    assert played.status == "UNGATED"


def test_the_limit_is_never_passed_by_parallel_workers_or_by_a_resume(tmp_path):
    study = make_study(tmp_path, eval_limit=5, evaluator={"workers": 4})
    steps = [evaluate(*(x / 2 for x in range(8))), *CLOSE]

    assert "Only 5 of 8" in alone(study, steps).results("Evaluate")[0]
    resumed = alone(study, steps, options={"resume_from": True})
    assert (resumed.status, len(resumed.rows)) == ("GATED", 5)


def test_the_budget_is_soft_and_the_limit_is_twice_it(tmp_path):
    played = alone(make_study(tmp_path, eval_budget=2), [evaluate(0, 1, 2), evaluate(3, 4), *CLOSE])

    assert "budget of 2 evaluations is spent" in played.results("Evaluate")[0]
    assert len(played.rows) == 4


def test_an_agents_code_evaluates_through_the_meter(study):
    code = """
    import numpy as np
    from adda import get_evaluator, load_run
    print(get_evaluator()(x1=np.float32(0), x2=1.0), get_evaluator().map([{"x1": x, "x2": -2} for x in np.arange(2)]))
    print(list(load_run().evaluations()["_id"]), load_run().status)
    """
    played = alone(study, [python(code), *CLOSE])

    assert "{'y': 10.0} [{'y': 1.0}, {'y': 0.0}]\n['E1', 'E2', 'E3'] RUNNING" in played.results("RunPython")[0]


def test_query_filters_and_sorts(study):
    query = ("Query", {"where": {"x1": {"min": 1}}, "sort_by": "-y", "limit": 2})
    lines = alone(study, [evaluate(0, 1, 2, 3), query, *CLOSE]).results("Query")[0].splitlines()

    assert [line.split()[0] for line in lines] == ["3", "E4", "E3", "..."]


def test_a_label_that_looks_like_a_formula_stays_text_in_the_csv(tmp_path):
    played = returning(tmp_path, "(1, '=HYPERLINK(1)')", names="yz")

    assert played.file("evaluations.csv")[0]["z"] == "'=HYPERLINK(1)"


def test_two_runs_of_one_study_at_once_share_nothing(study):
    with ThreadPoolExecutor(2) as threads:
        runs = list(threads.map(lambda x: alone(study, [evaluate(x, x + 1), *CLOSE]), (0, 3)))

    assert [(run.status, run.headline.value, len(run.rows)) for run in runs] == [("GATED", 0, 2), ("GATED", 4, 2)]


@pytest.mark.parametrize("given", ["earlier.csv", "../first"])
def test_prior_rows_are_free_and_never_best(tmp_path, given):
    alone(make_study(tmp_path / "first"), [evaluate(1), *CLOSE])
    study = make_study(tmp_path / "second", prior=[given])
    (study / "earlier.csv").write_text("X1;x2;y\n1;-2;0,0\n9;9;-1\n")
    played = alone(study, [evaluate(3), *CLOSE])
    status = played.file("run_status.json")

    assert (status["best"]["value"], status["evaluations"]["total"], status["prior"]) == (4, 1, 1)
    assert played.run.prior().to_dict("records") == [{"_source": given, "x1": 1, "x2": -2, "y": 0}]
