"""The docs' examples run, their references are current, and their messages are the product's."""

import ast
import json
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

from adda import AgenticRun
from adda.testing import make_study
from adda_swarm.config import SwarmConfig
from kit import LEAN

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / page).read_text())


def test_the_generated_references_are_current():
    for name, page in runpy.run_path(ROOT / "docs/reference.py")["PAGES"].items():
        assert (ROOT / "docs" / name).read_text() == page(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_troubleshooting_is_headed_by_real_messages():
    trees = [ast.parse(path.read_text()) for path in ROOT.glob("adda-*/**/src/**/*.py")]
    texts = [str(node.value) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]

    for message in re.findall(r"(?m)^### `(.*)`", (ROOT / "docs/troubleshooting.md").read_text()):
        assert any(message in text for text in texts), message


def test_the_plugin_tutorial_works_as_written(tmp_path):
    plugin, test = blocks("plugins.md", "python")
    (tmp_path / "adda_duo.py").write_text(plugin)
    (tmp_path / "test_duo.py").write_text(test)

    assert len(plugin.splitlines()) <= 20
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 0


def test_the_optimiser_in_the_docs_passes_the_contract(tmp_path):
    for name in ("adda_dice.py", "test_dice.py"):
        (tmp_path / name).write_text(blocks("plugins.md", f'python title="{name}"')[0])

    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 0


def test_the_changed_prompt_in_the_docs_reaches_the_critic(study):
    exec(blocks("plugins.md", 'python title="adda_strict.py"')[0], vars(plugin := ModuleType("adda_strict")))

    assert "without its unit" in AgenticRun(study, graph="strict", plugins=[plugin]).plan().seats["critic"].prompt


def test_every_event_that_a_run_records_is_in_the_reference():
    kinds = {json.loads(line)["kind"] for path in ROOT.glob("tests/formats/**/record.jsonl") for line in path.open()}

    assert len(kinds) > 25
    assert [kind for kind in kinds if f"| `{kind}` |" not in (ROOT / "docs/events.md").read_text()] == []


def test_the_authoring_guides_program_runs(tmp_path, monkeypatch, capsys):
    make_study(tmp_path / "my_study", backend="autopilot", runtime=LEAN)
    monkeypatch.chdir(tmp_path)
    exec(blocks("authoring.md", "python")[0], {})

    assert "GATED {'x1'" in capsys.readouterr().out


@pytest.mark.parametrize("config", [text for page in PAGES[1:] for text in blocks(page.name, "yaml")])
def test_every_config_in_the_docs_is_accepted(study, config):
    (study / "config.yaml").write_text(config)

    assert AgenticRun(study).plan().seats


def test_the_swarm_guides_task_file_is_accepted(tmp_path):
    (task := tmp_path / "task.yaml").write_text(blocks("swarm.md", 'yaml title="task.yaml"')[0])

    assert SwarmConfig.from_yaml(task).run.stop.max_real_attempts == 100


def test_a_run_is_as_cheap_as_the_docs_say(tmp_path, monkeypatch):
    for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "")
    status, calls, tokens, appended = runpy.run_path(ROOT / "benchmarks/tokens.py")["measure"](tmp_path).values()

    assert (status, calls <= 20, tokens <= 4000, appended) == ("GATED", True, True, True)
