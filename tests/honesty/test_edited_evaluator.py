"""A result belongs to the evaluator that made it, whenever and however the user edits that."""

import ast
import asyncio
import json
import shutil
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adda import AgenticRun, Description, Evaluator, StudyError, hookimpl, verify
from adda.study.code_digest import code_digest
from adda.testing import make_study
from adda_evaluators.loaders import load_function
from core.test_sandbox import mechanism  # noqa: F401
from kit import CLOSE, LEAN, SOLO, alone, evaluate, python

RESUME = {"resume_from": True}
FUNCTION = """
import os, subprocess, time
from pathlib import Path
import part
here = Path(__file__).resolve().parent
AT_LOAD = float((here / "loaded.txt").read_text())
def evaluate(x1, x2):
    if x2 == 1:
        os._exit(1)
    if x2 == 2:
        (here / "began").touch()
        while not (here / "go").exists():
            time.sleep(0.01)
    return x1 + part.K + AT_LOAD + float((here / "data.txt").read_text()) + __import__("la" + "te").K
"""
FILES = {
    "workspace/part.py": "K = 1",
    "workspace/late.py": "K = 1",
    "workspace/data.txt": "1",
    "workspace/loaded.txt": "1",
    "meshes/fine/a.inp": "1",
}
SOLVER = "import sys, part\nprint('y =', float(sys.argv[1]) + part.K)\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))


def function_study(folder, linked=False, **evaluator):
    study = make_study(folder / "study", code=FUNCTION, evaluator={"files": ["meshes"], **evaluator})
    write(study, FILES)
    if linked:
        (study / "workspace").symlink_to(shutil.move(study / "workspace", folder / "elsewhere"))
        (study / "workspace/loop").symlink_to(folder)
    return study


def command_study(folder, **config):
    command = {"run": [sys.executable, "workspace/solver.py", "{{x1}}", "{{x2}}"], "result": "stdout"}
    study = make_study(folder, evaluator={"entrypoint": None, "command": command}, **config)
    write(study, {"workspace/solver.py": SOLVER, "workspace/part.py": "K = 1"})
    return study


def doing(*steps):
    """A lead that makes these calls. A function among them is what the user does meanwhile."""

    async def lead(agent):
        for step in steps:
            step() if callable(step) else await agent.call(*step)

    return lead


def editing(study, name):
    return lambda: (study / name).write_text((study / name).read_text().replace("1", "5"))


def counted(played):
    return [row["_id"] for row in played.file("evaluations.csv") if row["_counts"] == "1"]


@pytest.mark.parametrize(("name", "linked"), [*((name, False) for name in FILES), ("workspace/data.txt", True)])
def test_an_edit_in_mid_run_stops_it_and_putting_the_file_back_lets_it_go_on(tmp_path, name, linked):
    study = function_study(tmp_path, linked)
    stopped = alone(study, doing(evaluate(1), editing(study, name), evaluate(0), *CLOSE))

    assert (stopped.status, counted(stopped)) == ("FAILED", ["E1"])
    for words in (f"{name} was edited", "Put it back", f'evaluator.revision: "{stopped.rows[0].revision}"', "prior"):
        assert words in stopped.reason
    with pytest.raises(StudyError, match=f"{name} was edited"):
        alone(study, CLOSE, options=RESUME)

    write(study, FILES)
    resumed = alone(study, [evaluate(2), *CLOSE], options=RESUME)
    assert (resumed.status, resumed.headline.id, resumed.headline.value) == ("GATED", "E1", 5)
    assert verify(study, graph=SOLO).findings == []


@pytest.mark.parametrize("name", ["workspace/solver.py", "workspace/part.py"])
def test_a_solver_that_is_edited_while_its_worker_lives_stops_the_run(tmp_path, name):
    study = command_study(tmp_path)
    played = alone(study, doing(evaluate(1), editing(study, name), evaluate(0), *CLOSE))

    assert (played.status, counted(played)) == ("FAILED", ["E1"])
    assert f"{name} was edited" in played.reason


@pytest.mark.parametrize("taken_back", [False, True])
def test_an_evaluation_that_ran_across_an_edit_is_kept_with_its_reason_and_does_not_count(tmp_path, taken_back):
    study = function_study(tmp_path)

    async def user():
        while not (study / "workspace/began").exists():
            await asyncio.sleep(0.01)
        editing(study, "workspace/data.txt")()
        if taken_back:
            await asyncio.sleep(2)
            write(study, FILES)
        (study / "workspace/go").touch()

    async def lead(agent):
        await agent.call(*evaluate(1))
        await asyncio.gather(agent.call(*evaluate(-5, x2=2)), user())

    played = alone(study, lead)
    assert (played.status, [row.state for row in played.rows]) == ("FAILED", ["ok", "interrupted"])
    assert "changed while it ran: workspace/data.txt was edited" in played.rows[1].reason


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda study: (study / "workspace/part.py").write_text("K = 2"), "workspace/part.py was edited"),
        (lambda study: (study / "workspace/data.txt").unlink(), "workspace/data.txt was removed"),
        (lambda study: (study / "meshes/fine/b.inp").touch(), "meshes/fine/b.inp was added"),
        (lambda study: (study / "b.dat").touch(), "b.dat was added"),
    ],
)
def test_a_change_after_the_last_evaluation_is_noticed_when_the_run_closes(tmp_path, change, said):
    study = function_study(tmp_path, files=["meshes", "*.dat"])
    (study / "a.dat").touch()
    played = alone(study, doing(evaluate(1), lambda: change(study), *CLOSE))

    assert played.status == "FAILED"
    assert said in played.reason


def test_data_that_is_edited_between_loading_and_the_first_evaluation_stops_the_run(tmp_path):
    study = function_study(tmp_path)
    played = alone(study, doing(editing(study, "workspace/loaded.txt"), evaluate(1), *CLOSE))

    assert (played.status, played.rows) == ("FAILED", [])
    assert alone(study, [evaluate(1), *CLOSE], options=RESUME).headline.value == 9


def test_a_module_under_a_linked_workspace_is_part_of_the_revision(tmp_path):
    study = function_study(tmp_path, linked=True)
    first = alone(study, [evaluate(1), *CLOSE]).rows[0].revision
    editing(study, "workspace/part.py")()

    with pytest.raises(StudyError, match=r"workspace/part\.py was edited"):
        alone(study, CLOSE, options=RESUME)
    assert alone(study, [evaluate(1), *CLOSE]).rows[0].revision != first


def test_another_entrypoint_is_a_change_even_if_it_imports_the_first(study):
    alone(study, [evaluate(1), *CLOSE])
    write(study, {"v2/evaluator.py": "from workspace import evaluator\nevaluate = lambda x1, x2: 0"})

    with pytest.raises(StudyError, match="its settings"):
        alone(make_study(study, evaluator={"entrypoint": "v2/evaluator.py:evaluate"}), CLOSE, options=RESUME)


def test_the_pin_that_the_message_gives_lets_the_run_go_on(tmp_path):
    study = function_study(tmp_path)
    stopped = alone(study, doing(evaluate(1), editing(study, "workspace/data.txt"), *CLOSE))
    pin = {"overrides": {"evaluator.revision": stopped.rows[0].revision}}
    resumed = alone(study, [evaluate(2), *CLOSE], options=RESUME | pin)

    assert (resumed.status, counted(resumed)[:2]) == ("GATED", ["E1", "E2"])


def test_comments_layout_litter_and_a_spare_copy_are_no_change(tmp_path):
    study = function_study(tmp_path)

    def tidy():
        shutil.copytree(study / "workspace", study / "spare")
        write(study, FILES | {"workspace/part.py": '"""Why."""\n\nK = (\n  1  # stiffness\n)\n', "meshes/.a.swp": "x"})
        (study / "workspace/evaluator.py").write_text("# Checked.\n" + FUNCTION.replace('"', "'"))

    played = alone(study, doing(evaluate(1), tidy, evaluate(0, x2=1), evaluate(2), *CLOSE))
    assert (played.status, counted(played)[:2]) == ("GATED", ["E1", "E3"])

    write(study, FILES | {"workspace/evaluator.py": FUNCTION})
    assert alone(study, CLOSE, options=RESUME).headline.id == "E1"


OWN_FILES = {
    "a log": "text = own.read_text(); own.open('a').write('x')",
    "a cache that is replaced": "own.read_text(); new = here / f'{x1}.tmp'; new.write_text(str(x1)); new.replace(own)",
    "a cache that is written late": "own.read_text(); x1 == 3 and own.write_text('3')",
    "a cache that is written before a crash": "own.read_text(); x1 == 3 and (own.write_text('3'), os._exit(1))",
    "a solver's output": "subprocess.run(f'echo {x1} > {own}', shell=True); own.read_text()",
    "a log in a listed folder": "(here.parent / 'meshes/log').open('a').write('x')",
    "the config": "(here.parent / 'config.yaml').read_text()",
}


@pytest.mark.parametrize("kind", OWN_FILES)
def test_what_the_evaluator_writes_is_no_part_of_it(tmp_path, kind):
    code = f"""
    import os, subprocess
    from pathlib import Path
    here = Path(__file__).parent
    own = here / "own"
    def evaluate(x1, x2):
        {OWN_FILES[kind]}
        return x1
    """
    evaluator = {"files": ["meshes"], "workers": 2}
    study = make_study(tmp_path, code=code, evaluator=evaluator)
    write(study, {"workspace/own": "", "meshes/log": ""})
    assert alone(study, [evaluate(0, 1, 2), evaluate(3, 4, 5), *CLOSE]).status == "GATED"

    make_study(study, code=code, evaluator=evaluator, eval_budget=60)
    assert alone(study, [evaluate(-1, -2), *CLOSE], options=RESUME).headline.value == -2


class Named(Evaluator):
    """Its revision is only a string."""

    name = "named"
    load = staticmethod(load_function)

    def describe(self, study, value):
        settings = {"path": str(study.path("workspace/evaluator.py")), "function": "evaluate", "study": str(study.dir)}
        return Description(["y"], study.path(value).read_text(), settings, hide=[study.path(value)])

    @hookimpl
    def adda_evaluators(self):
        return [self]


def test_a_revision_that_is_only_a_string_is_still_compared(tmp_path):
    study = make_study(tmp_path, evaluator={"entrypoint": None, "named": "version"})
    write(study, {"version": "v1"})
    options = {"plugins": [Named()]}
    stopped = alone(study, doing(evaluate(1), editing(study, "version"), evaluate(0), *CLOSE), options=options)

    assert counted(stopped) == ["E1"]
    assert "its revision was v1, and is now v5" in stopped.reason
    write(study, {"version": "v1"})
    assert alone(study, CLOSE, options=options | RESUME).status == "GATED"


@pytest.mark.parametrize("linked", [False, True])
def test_a_run_of_format_1_keeps_its_revision_and_is_then_watched_like_any_other(tmp_path, linked):
    study = shutil.copytree(Path(__file__).parents[1] / "formats/stored/1/finished", tmp_path / "study")
    source = study / "workspace/evaluator.py"
    if linked:
        (study / "workspace").symlink_to(shutil.move(study / "workspace", tmp_path / "elsewhere"))

    def resume(budget):
        return AgenticRun(study, resume_from=True, eval_budget=budget, quiet=True, runtime=LEAN).execute()

    resume(18)
    source.write_text("# Checked.\n" + source.read_text())
    evaluations = resume(20).record.evaluations
    assert len({row.revision for row in evaluations.rows}) == 1
    assert evaluations.admissible(evaluations.rows) == evaluations.rows

    source.write_text(source.read_text() + "\nMORE = 1\n")
    with pytest.raises(StudyError, match=r"workspace/evaluator\.py was edited"):
        resume(22)


SAMPLE = b"""
class Beam:
    def sag(self, load, /, *rest, unit=u"m\\U0001fae8", **more):
        return f"{load!r:>{self.width}} " "in" f" {unit:{self.a}{self.b}}", rest[1:, ...], lambda: {**more, 1: None}
"""


def test_the_digest_of_code_is_the_same_under_every_python():
    assert code_digest(SAMPLE)[:16] == "1ad188791326fa66"


def test_a_formula_too_deep_for_recursion_and_a_huge_number_have_digests():
    assert code_digest(b"y = " + b" + ".join([b"x"] * 1200) + b" + 0x" + b"f" * 5000)


ATOMS = st.sampled_from(["a", "b", "1", "1.0", "True", "'1'", "b'1'", "None", "()", "[]", "f'{a}'", "f'{a!r} '"])
FORMS = ["({} + {})", "({} - {})", "[{}, {}]", "f({}, k={})", "a[{}:{}]", "a[{}::{}]", "{{{}: {}}}", "[[{}], {}]"]
EXPRESSIONS = st.recursive(ATOMS, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner))


@settings(derandomize=True, deadline=None)
@given(st.lists(EXPRESSIONS, min_size=2, max_size=8))
def test_code_has_one_digest_for_each_meaning(expressions):
    digests = {ast.dump(ast.parse(text)): code_digest(f"y = {text}".encode()) for text in expressions}
    assert len(set(digests.values())) == len(digests)
    for text in expressions:
        restyled = f'"""About."""\ny = (  # so\n  {ast.unparse(ast.parse(text))}\n)'
        assert code_digest(restyled.encode()) == digests[ast.dump(ast.parse(text))]


LATE = [
    ".env",
    "workspace/.solver.py.swp",
    "workspace/solver.py~",
    "workspace/#solver.py#",
    "workspace/solver.bak",
    "workspace/solver (copy).py",
    "workspace/solver - Copy.py",
    "notes/.token",
]
PEEK = """
import json, os
def text(path):
    try:
        return open(path, "rb").read()
    except OSError:
        return b""
study = os.path.dirname(os.path.dirname(os.environ["ADDA_RUN_DIR"]))
paths = [os.path.join(top, name) for top, _, names in os.walk(study) for name in names if "/runs" not in top]
print(json.dumps(sorted(os.path.relpath(path, study) for path in paths if b"SECRET" in text(path))))
"""


def leaky_study(folder, confinement, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    study = command_study(folder, sandbox={"mechanism": confinement})
    write(study, {"workspace/part.py": "K = 1\nWORD = 'SECRET'", "notes/plain.txt": "SECRET", "workspace/a": "SECRET"})
    return study


def test_what_appears_during_the_run_is_hidden_too(tmp_path, mechanism, monkeypatch):  # noqa: F811
    study = leaky_study(tmp_path, mechanism, monkeypatch)
    cache = f"workspace/__pycache__/part.{sys.implementation.cache_tag}.pyc"
    reads = [("Read", {"path": name}) for name in (cache, *LATE)]
    late = dict.fromkeys([*LATE, "workspace/solver_microscopy.py"], "SECRET")
    played = alone(study, doing(evaluate(1), lambda: write(study, late), python(PEEK), *reads, *CLOSE))

    assert b"SECRET" in (study / cache).read_bytes()
    shown = ["notes/plain.txt", "workspace/a", "workspace/solver_microscopy.py"]
    assert json.loads(played.results("RunPython")[0]) == shown
    assert all("is hidden from agents" in text for text in played.results("Read"))


def test_code_that_is_already_running_sees_no_new_cache_nor_a_file_saved_anew(tmp_path, mechanism, monkeypatch):  # noqa: F811
    study = leaky_study(tmp_path, mechanism, monkeypatch)
    # Saved as editors do, by renaming a new file over the old.
    saving = "import os, shutil\nshutil.copy(part.__file__, part.__file__ + '~')\n"
    write(study, {"workspace/solver.py": SOLVER + saving + "os.rename(part.__file__ + '~', part.__file__)"})
    asking = "from adda import get_evaluator\nget_evaluator()(dict(x1=1, x2=1))\n"
    played = alone(study, [python(asking + PEEK), *CLOSE])

    assert (study / "workspace/__pycache__").exists()
    assert json.loads(played.results("RunPython")[0].splitlines()[-1]) == ["notes/plain.txt", "workspace/a"]
