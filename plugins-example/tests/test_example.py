import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from adda import AgenticRun
from adda.testing import ScriptedBackend

DONE = ("Done", {"summary": "y is 0 at the centre.", "least_sure": "nothing", "friction": "nothing"})


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(Path(__file__).parent.parent / "study", tmp_path / "study")


def team(xs):
    return ScriptedBackend(
        lead=[("Log", {"entry": "Start along z = -2."}), ("Delegate", {"target": "tester", "intent": "Go."})]
        + [DONE] * 10,
        tester=[("Evaluate", {"designs": [{"x": x, "z": -2} for x in xs]})],
    )


def test_the_trio_finds_the_bottom_of_the_bowl_and_the_command_prints_it(study):
    result = AgenticRun(study, backend=team([0, 1, 2])).execute()

    assert (result.status, result.headline.inputs) == ("GATED", {"x": 1, "z": -2})
    assert (result.run_dir / "logbook.txt").read_text() == "Start along z = -2.\n"
    assert subprocess.check_output([sys.executable, "-m", "adda", "headline", study], text=True) == "0.0\n"


def test_the_gate_stops_a_run_with_too_few_designs(study):
    result = AgenticRun(study, backend=team([1])).execute()

    assert result.status == "UNGATED"
    assert "Fewer than three designs" in result.reason


def test_the_logbook_is_gone_when_switched_off(study):
    run = AgenticRun(study, backend=team([0, 1, 2]), runtime={"logbook": False})
    lead = run.plan().seats["lead"]

    assert not lead.holds("Log")
    assert "Log" not in lead.prompt
    assert not (run.execute().run_dir / "logbook.txt").exists()
