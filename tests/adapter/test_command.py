"""`evaluator.command`."""

import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adda import AgenticRun, StudyError
from adda.testing import make_study
from adda_adapter.command.results import UnreadableResult, read_outputs
from kit import CLOSE, LEAN, alone, evaluate, python

LADDER = Path(__file__).parents[2] / "studies/lowpass_filter"
SOLVER = """
import pathlib, sys
x = float(pathlib.Path("deck.inp").read_bytes().split()[1])
tried = pathlib.Path(__file__).with_name("tried")
if x == 3 and not tried.exists():
    tried.touch()
    sys.exit(75)
if x != 2:
    pathlib.Path("out.txt").write_text(f"y = {x + float(sys.argv[1]) + float(open('mesh').read())}")
sys.exit(int(x == 4))
"""


def solving(folder, run=None, result="out.txt", template=b"x\xe9 {{ x1:.3f }}\r\n", **config):
    command = {"run": run or [sys.executable, "solve.py", "{{x2}}"], "templates": ["deck.inp"], "result": result}
    study = make_study(folder, evaluator={"entrypoint": None, "command": command, "files": ["mesh"]}, **config)
    for name, content in {
        "solve.py": SOLVER.encode(),
        "deck.inp": template,
        "mesh": b"100",
        "out.txt": b"y = 0",
    }.items():
        (study / name).write_bytes(content)
    return study


def test_a_solver_gets_its_filled_inputs_and_only_its_own_fresh_result_is_read(tmp_path):
    peek = python(
        f"import pathlib\nfor p in pathlib.Path({str(tmp_path)!r}).rglob('deck.inp'):\n    print(p.read_bytes())"
    )
    played = alone(solving(tmp_path), [evaluate(1, 2, 3, 4), peek, *CLOSE])

    states = [("ok", 99), ("failed", None), ("infrastructure", None), ("ok", 101), ("failed", None)]
    assert [(row.state, row.outputs.get("y")) for row in played.rows] == states
    assert "wrote no out.txt" in played.rows[1].reason
    assert played.file("evals/E1/out.txt") == "y = 99.0"
    assert "b'x" not in played.results("RunPython")[0]
    assert next(tmp_path.glob(".adda_command/E2-*/deck.inp")).read_bytes() == b"x\xe9 2.000\r\n"


def test_a_label_stays_one_argument_and_needs_the_design_space(tmp_path):
    label, run = "a; touch $HOME/x", [sys.executable, "-c", "import sys; print('y:', len(sys.argv[1]))", "{{x2}}"]
    space = {"x1": {"low": 0, "high": 5}, "x2": {"choices": [label]}}
    listed, free = (
        alone(solving(tmp_path / str(n), run, "stdout", design_space=given), [evaluate(1, x2=label), *CLOSE]).rows[0]
        for n, given in enumerate((space, None))
    )

    assert (listed.outputs, free.state) == ({"y": len(label)}, "failed")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"result": "mesh"}, "no old result"),
        ({"result": "../out.txt"}, "no old result"),
        ({"run": "no-such-solver {{x2}}"}, "no program here"),
        ({"run": "cat {{x2}} > out.txt"}, "needs a shell"),
        ({"template": b"x {{X1}}"}, 'takes no "x1"'),
    ],
)
def test_a_command_that_cannot_work_is_refused(tmp_path, change, said):
    with pytest.raises(StudyError, match=said):
        alone(solving(tmp_path, **change), CLOSE)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_each_form_of_result_gives_the_same_number(value):
    fortran = f"{value:.17E}".replace("E", "D")
    forms = [
        f'{{"y": {value!r}}}',
        f"z,Y\r\n1, {value!r}\r\n",
        f"yy = 1\n Y={value!r} MPa",
        f"y   {fortran}",
        f"y: {value!r},",
    ]

    assert [read_outputs(text, ["y"], "out")["y"] for text in forms] == [value] * 5


@pytest.mark.parametrize("text", ["y = 1,5", "y = 1\ny = 2", "y = ******", "z = 1", "y = 1.5-101"])
def test_an_unclear_result_is_never_guessed_at(text):
    with pytest.raises(UnreadableResult):
        read_outputs(text, ["y"], "out")


@pytest.mark.skipif(not shutil.which("ngspice"), reason="ngspice is not installed")
@pytest.mark.parametrize("executor", [{}, {"dask": {"workers": 2}}], ids=["local", "dask"])
def test_ngspice_finds_the_chebyshev_filter(tmp_path, executor):
    study = shutil.copytree(LADDER, tmp_path / "s", ignore=shutil.ignore_patterns("runs", "*.ipynb", ".*"))
    run = AgenticRun(study, runtime=LEAN, overrides={"executor": executor}, quiet=True).execute()

    # A lossless third-order Chebyshev filter with 1 dB of ripple gives 34.0 dB at three times its cutoff.
    assert (run.status, 32 < run.headline.value < 34.1) == ("GATED", True)
