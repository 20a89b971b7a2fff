"""adda as pip installs it, in an environment outside the checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from wire.anthropic_server import AnthropicServer
from wire.example_player import play_the_example

CHECKOUT = Path(__file__).parents[2]
NO_RUNS = shutil.ignore_patterns("runs", "*.ipynb")
QUICK = ("--set", "runtime.pipeline_deliverable=false")
NEEDS_SEARCH = """
from pathlib import Path
from adda import Agent, AgenticRun, Graph, StudyError
from adda.testing import make_study
try:
    AgenticRun(make_study(Path("bare")), graph=Graph("mine", [Agent("lead", "Lead.", ["Search"])], "lead")).plan()
except StudyError as error:
    print(next(finding for finding in error.findings if "Search" in finding.problem))
"""


def call(*words, cwd):
    ended = subprocess.run(list(map(str, words)), cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def new_environment(folder):
    """Its python, its adda, and the command that installs into it."""
    call(sys.executable, "-m", "venv", "env", cwd=folder)
    python = folder / "env/bin/python"
    return python, python.with_name("adda"), (python, "-m", "pip", "install", "--no-compile")


def test_the_wheels_and_a_strangers_plugin(tmp_path, monkeypatch):
    python, adda, pip = new_environment(tmp_path)
    call("make", "dist", f"DIST={tmp_path / 'dist'}", cwd=CHECKOUT)

    call(*pip, "-f", "dist", "adda-core", cwd=tmp_path)
    assert "not installed: adda-backend-autopilot, adda-evaluators, adda-science, adda-search" in call(
        python, "-c", NEEDS_SEARCH, cwd=tmp_path
    )
    call(*pip, "-f", "dist", "adda-search", cwd=tmp_path)
    assert "No findings" in call(adda, "doctor", cwd=tmp_path)

    call(*pip, "-f", "dist", "adda-core", "adda-backend-claude", cwd=tmp_path)
    shutil.copytree(CHECKOUT / "studies/example_study", tmp_path / "studies/example_study", ignore=NO_RUNS)
    with AnthropicServer(play_the_example) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-loopback")
        program = 'from adda import AgenticRun\nAgenticRun(study_dir="studies/example_study").execute()'
        call(python, "-c", program, cwd=tmp_path)
    status = json.loads(call(adda, "status", "studies/example_study", "--json", cwd=tmp_path))
    assert (status["status"], status["reviewed_by"]) == ("GATED", "claude/claude-haiku-4-5-20251001")
    assert status["headline"]["outputs"]["y"] < 1e-3
    assert (tmp_path / "studies/example_study/pipeline.ipynb").exists()

    shutil.copytree(CHECKOUT / "plugins-example", tmp_path / "plugin")
    call(*pip, "./plugin", "pytest", cwd=tmp_path)
    assert call(adda, "plugins", cwd=tmp_path).count("adda-plugins-example") == 5
    assert "No findings" in call(adda, "doctor", cwd=tmp_path)
    assert "3 passed" in call(python, "-m", "pytest", "plugin/tests", cwd=tmp_path)


def test_the_git_url_and_an_adapter(tmp_path):
    python, adda, pip = new_environment(tmp_path)
    call(*pip, f"git+{CHECKOUT.as_uri()}", "pytest", cwd=tmp_path)
    call(adda, "init", "new", cwd=tmp_path)
    assert "GATED" in call(adda, "run", "new", "--set", "eval_budget=15", *QUICK, cwd=tmp_path)
    call(adda, "view", "new", "--html", "new.html", cwd=tmp_path)

    if shutil.which("ngspice"):
        shutil.copytree(CHECKOUT / "adapter-example", tmp_path / "spice")
        shutil.copytree(CHECKOUT / "studies/lowpass_filter", tmp_path / "filter", ignore=NO_RUNS)
        call(*pip, "./spice", cwd=tmp_path)
        call(adda, "qualify", "spice/environment", cwd=tmp_path)
        adapted = ["--set", "evaluator.command=null", "--set", "evaluator.adapter=../spice/environment"]
        assert "GATED" in call(adda, "run", "filter", *adapted, "--set", "eval_budget=20", *QUICK, cwd=tmp_path)
        assert "13 passed" in call(python, "-m", "pytest", "spice/tests", cwd=tmp_path)
