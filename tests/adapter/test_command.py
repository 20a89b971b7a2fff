"""`evaluator.command`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from adda import AgenticRun, StudyError, load_run
from adda.testing import ScriptedBackend, make_study
from kit import CLOSE, LEAN, adda, alone, command, evaluate, python

STUDIES = Path(__file__).parents[2] / "studies"
NO_RUNS = shutil.ignore_patterns("runs", "filled_inputs", "*.ipynb", ".*")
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
    assert [(row.state, row.outputs.get("y")) for row in played.rows[:5]] == states
    assert "wrote no out.txt" in played.rows[1].reason
    assert played.file("evals/E1/out.txt") == "y = 99.0"
    assert "b'x" not in played.results("RunPython")[0]
    kept = tmp_path / "filled_inputs" / played.run.run_dir.name
    assert [(kept / f"E{n}/deck.inp").read_bytes() for n in (1, 2)] == [b"x\xe9 1.000\r\n", b"x\xe9 2.000\r\n"]
    assert list(tmp_path.rglob("mesh")) == [tmp_path / "mesh"]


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


def shell(folder, script, template="{{x1}} {{x2}}", result="out.txt", outputs=None, evaluator=None, **config):
    """A study whose solver is this shell script."""
    command = {"run": "sh go.sh", "templates": "deck.inp", "result": result, "outputs": outputs or {}}
    evaluator = {"entrypoint": None, "command": command, "files": ["mesh"]} | (evaluator or {})
    study = make_study(folder, evaluator=evaluator, **config)
    for name, text in {"go.sh": script, "deck.inp": template, "mesh": "100"}.items():
        (study / name).write_text(text)
    return study


def test_a_timeout_keeps_the_inputs_and_what_was_written_and_no_copy(tmp_path):
    study = shell(tmp_path, "echo begun > log.txt; sleep 60", evaluator={"timeout": 1})
    played = alone(study, [evaluate(1), *CLOSE])

    kept = study / "filled_inputs" / played.run.run_dir.name
    assert (played.rows[0].state, played.file("evals/E1/log.txt")) == ("timeout", "begun\n")
    assert (kept / "E1/deck.inp").read_text() == "1.0 -2.0"
    assert list(study.rglob("mesh")) == [study / "mesh"]


def test_a_solver_that_ignores_sigterm_leaves_no_copy(tmp_path):
    study = shell(tmp_path, "trap '' TERM; sleep 60", evaluator={"timeout": 1})

    assert alone(study, [evaluate(1), *CLOSE]).rows[0].state == "timeout"
    assert list(study.rglob("mesh")) == [study / "mesh"]


def test_the_kept_input_is_what_the_solver_was_given_and_not_what_it_made_of_it(tmp_path):
    study = shell(tmp_path, "echo changed > deck.inp; mkdir __pycache__; echo y = 1 > out.txt")
    played = alone(study, [evaluate(1), *CLOSE])

    assert next(study.glob("filled_inputs/*/E1/deck.inp")).read_text() == "1.0 -2.0"
    assert [path.name for path in (played.run.run_dir / "evals/E1").iterdir()] == ["out.txt"]


def test_filled_python_templates_do_not_change_the_revision(tmp_path):
    command = {"run": [sys.executable, "solve.py"], "templates": "model.py", "result": "stdout"}
    study = make_study(tmp_path, evaluator={"entrypoint": None, "command": command})
    (study / "solve.py").write_text("import sys\nsys.path.insert(0, '')\nimport model\nprint('y =', model.y)")
    (study / "model.py").write_text("y = {{x1}} + {{x2}}")
    alone(study, [evaluate(1), *CLOSE])
    rows = alone(study, [evaluate(5), *CLOSE], options={"resume_from": True}).rows

    assert {row.outputs["y"] for row in rows} == {-1, 3}
    assert len({row.revision for row in rows}) == 1


def test_a_revision_keeps_its_name_of_format_1_until_a_pattern_is_given(tmp_path):
    def revision(name, outputs):
        study = shell(tmp_path / name, "echo y = 1 > out.txt", outputs=outputs)
        plan = AgenticRun(study, backend=ScriptedBackend()).plan()
        return plan.evaluator.describe(plan.study, plan.evaluator_config).revision.former()

    first, last = ({"y": {"pattern": r"= (\S+)", "take": take}} for take in ("first", "last"))
    assert revision("plain", None) == "ec5b92f06442"
    assert len({"ec5b92f06442", revision("first", first), revision("last", last)}) == 3


def test_outputs_come_by_pattern_from_several_files_beside_plain_ones(tmp_path):
    script = "echo y = 1 > out.txt; echo took 2.5s; printf 'node 1 -7\\nnode 2 3\\n' > table"
    outputs = {
        "time": {"pattern": r"took ([\d.]+)s", "file": "stdout"},
        "peak": {"pattern": r"node \d+ (\S+)", "file": "table", "take": "max_abs"},
    }
    study = shell(tmp_path, script, outputs=outputs, evaluator={"output_names": ["y", "time", "peak"]})

    assert alone(study, [evaluate(1), *CLOSE]).rows[0].outputs == {"y": 1, "time": 2.5, "peak": 7}


@pytest.mark.parametrize(
    ("outputs", "said"),
    [
        ({"Y": {"pattern": "(.*)"}}, "not in evaluator.output_names"),
        ({"y": {"pattern": "y = .*"}}, "has no group"),
        ({"y": {"pattern": "(.*)", "after": "(vx,vy"}}, "after cannot be read"),
        ({"y": {"pattern": "(.*)", "file": "mesh"}}, "no old result"),
    ],
)
def test_a_pattern_that_cannot_work_is_refused(tmp_path, outputs, said):
    with pytest.raises(StudyError, match=said):
        alone(shell(tmp_path, "", outputs=outputs), CLOSE)


def test_doctor_tries_the_rounded_sample_and_keeps_the_log_that_it_points_to(tmp_path):
    space = {"x1": {"low": 0, "high": 1.3}, "x2": {"choices": [1]}}
    study = shell(tmp_path / "s", "echo no licence; exit 3", "{{x1:.1f}} {{x2}}", design_space=space)
    said = adda("doctor", study, "--json", env=os.environ | {"TMPDIR": str(tmp_path)}).stdout

    assert "fails at x1=0.6, x2=1" in said
    assert "no licence" in Path(re.search(r"printed is in (\S+/sample)", said)[1], "output.log").read_text()


def test_a_folder_of_the_users_is_not_taken_for_the_filled_inputs(tmp_path):
    (tmp_path / "filled_inputs/mine").mkdir(parents=True)
    with pytest.raises(StudyError, match="holds files of yours"):
        alone(shell(tmp_path, ""), CLOSE)


def mounted(*mount):
    """The start of a command that sees one folder mounted so."""
    start = ["bwrap", "--dev-bind", "/", "/", *map(str, mount)]
    if not shutil.which("bwrap") or subprocess.run([*start, "true"], capture_output=True).returncode:
        pytest.skip("bubblewrap cannot mount here")
    return start


@pytest.mark.parametrize("verb", ["run", "doctor"])
@pytest.mark.parametrize("has_run", [False, True])
def test_a_read_only_study_is_refused_with_the_fix(tmp_path, verb, has_run):
    study = shell(tmp_path, "echo y = 1 > out.txt", backend="autopilot", sandbox={"enabled": False})
    if has_run:
        alone(study, CLOSE)
    ended = subprocess.run([*mounted("--ro-bind", study, study), *command(verb, study)], capture_output=True, text=True)

    assert ended.returncode == {"run": 2, "doctor": 1}[verb]
    assert "Copy the study to a place where you can write" in ended.stdout + ended.stderr
    assert "Traceback" not in ended.stderr


@pytest.mark.parametrize(
    ("script", "mesh"),
    [("true", 2_000_000), ("cat /dev/zero > big", 1), ("printf 'y = 12' > out.txt; cat /dev/zero >> big; true", 1)],
    ids=["copying", "solving", "with a result"],
)
def test_a_full_disk_is_an_infrastructure_failure(tmp_path, script, mesh):
    # The limit on a file's size keeps the script harmless on any other disk.
    study = shell(tmp_path, f"ulimit -f 8000; {script}", backend="autopilot", sandbox={"enabled": False})
    (study / "mesh").write_bytes(b"1" * mesh)
    small = mounted("--size", 1_000_000, "--tmpfs", study / "filled_inputs")
    ended = subprocess.run([*small, *command("run", study)], capture_output=True, text=True)

    record = load_run(study).record
    assert ({row.state for row in record.evaluations.rows}, record.budget.spent) == ({"infrastructure"}, 0)
    assert "No space left" in ended.stdout + ended.stderr


@pytest.mark.skipif(not shutil.which("ccx"), reason="CalculiX is not installed")
def test_calculix_finds_the_cantilever_that_beam_theory_gives(tmp_path):
    study = shutil.copytree(STUDIES / "stepped_cantilever", tmp_path / "s", ignore=NO_RUNS)
    run = AgenticRun(study, runtime=LEAN, quiet=True).execute()

    # By the unit-load method the tip deflects by k * sum(c / h^3). Lagrange's condition makes each h go as c^(1/4).
    c, k, kg_per_mm = (37, 19, 7, 1), 4 * 2000 * 250**3 / (210_000 * 30), 7.85e-6 * 30 * 250
    total = sum(each**0.25 for each in c)
    lightest = kg_per_mm * total * (k * total / 5) ** (1 / 3)
    heights = list(run.headline.inputs.values())
    bent = k * sum(each / h**3 for each, h in zip(c, heights, strict=True))
    assert (run.status, list(study.rglob("*.py"))) == ("GATED", [])
    assert run.headline.value == pytest.approx(lightest, rel=0.02)
    assert run.headline.value == pytest.approx(kg_per_mm * sum(heights), rel=1e-6)
    assert run.headline.outputs["deflection"] == pytest.approx(bent, rel=0.03)
    deck = (study / "filled_inputs" / run.run_dir.name / run.headline.id / "beam.inp").read_text()
    assert list(map(float, re.findall(r"RECT\n30, (.*)", deck))) == heights


@pytest.mark.skipif(not shutil.which("ccx"), reason="CalculiX is not installed")
def test_calculix_reads_all_of_a_long_number(tmp_path):
    deck = (STUDIES / "stepped_cantilever/workspace/beam.inp").read_text()
    deck = re.sub(r"\{\{.*\}\}", "60", deck).replace("7.85e-6", "{{x1}}").replace("-2000", "-{{x2}}")
    space = {"x1": {"low": 1e-6, "high": 1e-5}, "x2": {"low": 1e-6, "high": 1e-5}}
    mass = {"y": {"after": "total mass", "pattern": r"(\S+)", "take": "first"}}
    study = shell(tmp_path, "ccx deck", deck, "deck.dat", mass, design_space=space)
    density = 7.8512345678901234e-06
    row = alone(study, [evaluate(density, x2=density), *CLOSE]).rows[0]

    assert len(repr(density)) > 20
    assert row.outputs["y"] == pytest.approx(density * 1000 * 30 * 60, rel=1e-6)


@pytest.mark.skipif(not shutil.which("ngspice"), reason="ngspice is not installed")
@pytest.mark.parametrize("executor", [{}, {"dask": {"workers": 2}}], ids=["local", "dask"])
def test_ngspice_finds_the_chebyshev_filter(tmp_path, executor):
    study = shutil.copytree(STUDIES / "lowpass_filter", tmp_path / "s", ignore=NO_RUNS)
    run = AgenticRun(study, runtime=LEAN, overrides={"executor": executor}, quiet=True).execute()

    # A lossless third-order Chebyshev filter with 1 dB of ripple gives 34.0 dB at three times its cutoff.
    assert (run.status, 32 < run.headline.value < 34.1) == ("GATED", True)
