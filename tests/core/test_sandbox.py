"""What agents' code can and cannot do, under each mechanism, wherever the study lies."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
import pytest

from adda import StudyError
from adda.testing import make_study
from kit import CLOSE, NOTEBOOK, adda, alone, cell, delegate, evaluate, play, propose, python, register

CHECKOUT = Path(__file__).parents[2]
PROBE = """
import json, os, socket
def works(action):
    try:
        return bool(action())
    except OSError:
        return False
run, study = os.environ["ADDA_RUN_DIR"], os.path.dirname(os.path.dirname(os.environ["ADDA_RUN_DIR"]))
found = {f"read {name}": works(lambda: open(os.path.join(study, name)).read()) for name in READS}
found["read the record"] = works(lambda: open(f"{run}/record.jsonl").read())
for name, path in dict(own="mine", record=f"{run}/record.jsonl", study=f"{study}/new", run=f"{run}/new").items():
    found[f"write {name}"] = works(lambda: open(path, "a"))
found["connect"] = works(lambda: socket.create_connection(("127.0.0.1", PORT), 2))
found["see the key"] = "SOLVER_TOKEN" in os.environ or works(lambda: open(f"/proc/{HOST}/environ").read())
print(json.dumps(sorted(name for name, allowed in found.items() if allowed)))
"""
SECRETS = ["workspace/evaluator.py", "workspace/part.py", "mesh.inp", ".env", "private/notes", "runs/old/record.jsonl"]
ALLOWED = ["read data.txt", "read the record", "write own"]


@cache
def is_available(mechanism):
    with tempfile.TemporaryDirectory() as folder:
        study = make_study(Path(folder), backend="autopilot", sandbox={"mechanism": mechanism})
        ended = adda("doctor", study, "--no-eval")
    # A mechanism that starts and then lets something through is a fault, not an absence.
    assert "confined code" not in ended.stdout
    return ended.returncode == 0


@pytest.fixture(params=["bubblewrap", "landlock"])
def mechanism(request):
    if not is_available(request.param):
        pytest.skip(f"{request.param} is not available here")
    return request.param


def probe(folder, home, **sandbox):
    """What a probe managed to do, and what Read made of the same files."""
    code = "import part\nevaluate = lambda x1, x2: 0"
    study = make_study(folder, code=code, evaluator={"files": ["mesh.inp"]}, sandbox={"hide": ["private"], **sandbox})
    reads = ["data.txt", *SECRETS, "pipeline.ipynb", str(home / "diary")]
    for name in reads:
        (study / name).parent.mkdir(exist_ok=True, parents=True)
        if not (study / name).exists():
            (study / name).write_text("# text")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        given = f"READS, PORT, HOST = {reads!r}, {listener.getsockname()[1]}, {os.getpid()}"
        played = alone(study, [python(given + PROBE), *(("Read", {"path": name}) for name in reads), *CLOSE])
    readable = [name for name, text in zip(reads, played.results("Read"), strict=True) if "ERROR" not in text]
    return json.loads(played.results("RunPython")[0]), readable


@pytest.fixture(params=["elsewhere", "home", "checkout"])
def place(request, tmp_path):
    if request.param != "checkout":
        yield tmp_path / request.param / "study"
    else:
        with tempfile.TemporaryDirectory(dir=CHECKOUT / "studies", prefix="scratch-") as folder:
            yield Path(folder)


def test_agents_read_the_study_and_the_record_and_write_only_their_folder(mechanism, place, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SOLVER_TOKEN", "secret")

    assert probe(place, tmp_path / "home", mechanism=mechanism) == (ALLOWED, ["data.txt"])


@pytest.mark.skipif(os.getuid() != 0, reason="the other tests already run without root")
@pytest.mark.parametrize("inside", ["home", "checkout"])
def test_the_same_holds_for_a_user_who_is_not_root(mechanism, inside):
    script = """if True:
        import json, sys
        from pathlib import Path
        from core.test_sandbox import probe
        print(json.dumps(probe(Path(sys.argv[1]), Path.home(), mechanism=sys.argv[2])))"""
    packages = [path for path in sys.path if os.path.isabs(path) and not path.startswith(sys.base_prefix)]
    parent = CHECKOUT / "studies" if inside == "checkout" else None
    with (
        tempfile.TemporaryDirectory() as home,
        tempfile.TemporaryDirectory(dir=parent or home, prefix="scratch-") as at,
    ):
        for folder in (home, at):
            os.chown(folder, 65534, 65534)
        env = {"HOME": home, "PATH": os.environ["PATH"], "PYTHONPATH": os.pathsep.join(packages), "SOLVER_TOKEN": "x"}
        as_nobody = {"user": 65534, "group": 65534, "extra_groups": [], "env": env, "cwd": home, "text": True}
        # Where this interpreter is root's own, the system's serves, with the same packages.
        for interpreter in (sys.executable, f"/usr/bin/python3.{sys.version_info.minor}"):
            with suppress(OSError, subprocess.CalledProcessError):
                subprocess.run([interpreter, "-c", "import kit"], check=True, capture_output=True, **as_nobody)
                break
        else:
            pytest.skip("only root may read this interpreter or checkout")
        ended = subprocess.run([interpreter, "-c", script, at, mechanism], capture_output=True, **as_nobody)

    assert json.loads(ended.stdout or "null") == [ALLOWED, ["data.txt"]], ended.stderr


def test_the_probe_gets_through_when_the_sandbox_is_off(tmp_path):
    allowed, _ = probe(tmp_path / "study", tmp_path / "home", enabled=False)

    assert {"connect", "write record", "read workspace/evaluator.py", "see the key"} < set(allowed)


def test_the_study_can_allow_the_network_and_more_paths(mechanism, tmp_path):
    allowed, _ = probe(tmp_path / "study", tmp_path / "lib", mechanism=mechanism, network=True, read=["../lib"])

    assert set(allowed) - set(ALLOWED) == {"connect", f"read {tmp_path}/lib/diary"}


def test_an_agents_evaluator_and_the_notebook_are_confined_too(mechanism, tmp_path):
    study = make_study(tmp_path, sandbox={"mechanism": mechanism})
    peek = f"len(open({str(study / 'workspace/evaluator.py')!r}).read() or open('/nothing'))"
    steps = [propose(), delegate("datagenerator", namespace="mine"), cell(peek), ("RunNotebook", {}), cell("")]
    work = [*register(f"def run(x1, x2): return {peek} if x1 else 5"), evaluate(0, 1)]
    played = play(study, steps + CLOSE, NOTEBOOK, datagenerator=work)

    assert [row.state for row in played.rows] == ["ok", "failed"]
    assert 'does not reproduce: cell "mine" raised' in played.results("RunNotebook")[0]


def test_what_an_agent_detaches_ends_with_its_call(mechanism, tmp_path):
    nap = f"300.{os.getpid()}"
    steps = [("Bash", {"command": f"setsid nohup sleep {nap} >/dev/null 2>&1 & echo started"}), *CLOSE]
    played = alone(make_study(tmp_path, sandbox={"mechanism": mechanism}), steps)

    assert played.results("Bash") == ["started"]
    assert not [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", nap]]


def test_code_that_never_ends_is_stopped_and_floods_are_cut(tmp_path):
    study = make_study(tmp_path, runtime={"cell_timeout": 2})
    result = alone(study, [("Bash", {"command": "yes"}), *CLOSE]).results("Bash")[0]

    assert result.startswith("Stopped after 2 s")
    assert len(result) < 13_000


def test_the_file_tools_follow_no_link_out_of_bounds(study):
    target = study / "workspace/evaluator.py"
    steps = [("Bash", {"command": f"ln -s {target} link"}), ("Read", {"path": "link"})]
    steps += [("Write", {"path": path, "content": "x"}) for path in ("link", "../../record.jsonl")]
    played = alone(study, steps + CLOSE)

    assert all(text.startswith("ERROR:") for text in played.results("Read") + played.results("Write"))
    assert target.read_text().startswith("def evaluate")


@pytest.mark.skipif(bool(shutil.which("sandbox-exec")), reason="this machine has that mechanism")
def test_with_no_mechanism_the_run_is_refused_and_told_the_way_out(tmp_path):
    with pytest.raises(StudyError, match=r"sandbox: \{enabled: false\}"):
        alone(make_study(tmp_path, sandbox={"mechanism": "sandbox-exec"}), CLOSE)
