"""A release that adds to the record, the config or the status still verifies and resumes what today's stored."""

import json
import os
import shutil
from pathlib import Path

import pytest

import adda as package
from adda import AgenticRun, StudyError, load_run, verify
from adda.events import FORMAT
from adda.testing import make_study
from kit import CLOSE, LEAN, SOLO, adda, alone, evaluate

# By file of core: a piece of its text, and what a later release puts after it.
ADDITIONS = {
    "problem/variables.py": ('"Shown beside values.")\n', "    grain: float | None = None\n"),
    "problem/objective.py": ('"Which way is better.")\n', "    weight: float = 1\n"),
    "record/trials.py": ("    noisy: bool = False\n", "    rank: int = 1\n"),
    "record/views.py": ('        "format": STATUS_FORMAT,\n', '        "colour": outcome.start.colour,\n'),
    "events.py": ("    overrides: dict[str, list[Any]]\n", '    colour: str = "blue"\n'),
}


@pytest.fixture
def later(tmp_path):
    """The environment of an adda with those additions and the next format's number."""
    copy = shutil.copytree(Path(package.__file__).parent, tmp_path / "later/adda")
    for name, (old, added) in ADDITIONS.items():
        text = (copy / name).read_text()
        assert old in text, name
        (copy / name).write_text(text.replace(old, old + added).replace(f"\nFORMAT = {FORMAT}", "\nFORMAT = 99"))
    return os.environ | {"PYTHONPATH": str(copy.parent)}


def test_it_verifies_and_resumes_todays_run_which_then_needs_the_later_release(tmp_path, later):
    study = make_study(tmp_path / "study", backend="autopilot", eval_budget=8, runtime=LEAN)
    AgenticRun(study, quiet=True).execute()

    assert json.loads(adda("status", study, "--json", env=later).stdout)["colour"] == "blue"
    assert adda("verify", study, env=later).returncode == 0
    assert adda("run", study, "--resume", "--set", "eval_budget=12", env=later).returncode == 0
    assert adda("verify", study, env=later).returncode == 0
    with pytest.raises(StudyError, match=r"record format 99.*Upgrade adda"):
        load_run(study)


def without(*path):
    def edit(text):
        inner = status = json.loads(text)
        for key in path[:-1]:
            inner = inner[key]
        del inner[path[-1]]
        return json.dumps(status)

    return edit


EDITS = {
    "no caveats": ("run_status.json", without("caveats")),
    "no output": ("run_status.json", without("headline", "outputs", "y")),
    "nothing at all": ("run_status.json", lambda text: "{}"),
    "a new claim": ("run_status.json", lambda text: text.replace("{", '{"optimal": true,', 1)),
    "a row less": ("evaluations.csv", lambda text: "".join(text.splitlines(keepends=True)[:-1])),
    "a row more": ("evaluations.csv", lambda text: text + text.splitlines(keepends=True)[-1]),
    "a column less": ("evaluations.csv", lambda text: text.replace(",x2", "").replace(",-2.0", "")),
    "an interview less": ("retrospectives.jsonl", lambda text: ""),
}


@pytest.mark.parametrize("edit", EDITS)
def test_that_tolerance_hides_no_edit(study, edit):
    played, (name, change) = alone(study, [evaluate(0, 1), *CLOSE]), EDITS[edit]
    path = played.run.run_dir / name
    assert verify(study, graph=SOLO).findings == []
    path.write_text(change(path.read_text()))

    assert [name in finding.problem for finding in verify(study, graph=SOLO).findings] == [True]
