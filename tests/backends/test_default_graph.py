"""The `adda` command and the default graph, on each wire format."""

import subprocess
import sys

from adda import AgenticRun
from backends.rig import DONE, script


def adda(rig):
    command = [sys.executable, "-m", "adda", str(rig.study), "--backend", rig.backend, "--model", "m"]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def test_no_credentials_is_exit_code_2_with_no_traceback(rig, monkeypatch):
    monkeypatch.delenv(rig.key_variable)
    with rig.serving(script()):
        ended = adda(rig)
    assert ended.returncode == 2
    assert "--backend autopilot" in " ".join(ended.stderr.split())
    assert "Traceback" not in ended.stderr


def test_every_default_agents_tools_are_valid_on_the_wire(rig):
    (rig.study / "literature").mkdir()
    (rig.study / "literature/notes.txt").write_text("Bowls have one minimum.")
    seats = AgenticRun(rig.study, backend=rig.backend, model="m").plan().seats.values()
    workers = [seat for seat in seats if seat.position in ("worker", "reviewer")]
    claim = {"statement": "y has a low minimum.", "prediction": "y < 1", "falsification_criterion": "No y under 1."}
    skip = {"status": "SKIPPED", "note": "Only the wire format is under test."}
    plan = [
        ("HypothesisPropose", claim),
        *(("MilestoneSet", {"milestone_id": name, **skip}) for name in ("engage", "doubt", "oracle")),
        *(("Delegate", {"target": seat.agent, "intent": "Look.", "hypothesis_ids": ["H1"]}) for seat in workers),
    ]

    def answer(request):
        if "Done" in request.tools:
            return [DONE] if request.history else plan
        if "Verdict" in request.tools:
            return [("Verdict", {"verdict": "REJECT", "findings": ["Nothing was evaluated."]})]
        if "Report" in request.tools:
            return [("Report", {"summary": "Nothing to add.", "least_sure": "All of it.", "friction": "nothing"})]
        return "No comment."

    with rig.serving(answer) as server:
        run = rig.execute(graph="default")
    assert run.status == "UNGATED"
    assert len(workers) == 4
    assert {seat.prompt for seat in workers} < {request.system for request in server.requests}
