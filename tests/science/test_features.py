"""Off means gone, and the run still closes."""

import asyncio
import hashlib
import re

import pytest

from adda import AgenticRun, Graph
from adda.testing import ScriptedBackend
from adda_science import prompt
from kit import CLOSE, DONE, INSIST, PAIR, alone, delegate, evaluate, in_turn, play, propose, update

MILESTONES = [
    ("MilestoneSet", {"milestone_id": m, "status": "DONE", "note": "So."}) for m in ("engage", "doubt", "oracle")
]
OWNED = {
    "hypothesis_ledger": ("HypothesisPropose|hypothesis_ids|<hypothesis_ledger>", "hypotheses.json"),
    "verdict_validator": ("referee", "debug/transcripts/referee-1.jsonl"),
    "milestones_enabled": ("Milestone|milestone", None),
    "science_monitor": ("<science_monitor>", None),
    "pipeline_deliverable": ("WriteCell|Notebook|notebook", "pipeline.ipynb"),
    "search": (r"\bSearch\b(?! on a log)", None),
    "agent_evaluators": ("RegisterEvaluator", None),
}


async def adaptable(agent):
    seat = agent.session.seat
    work = (
        delegate(attack=True)
        if seat.holds("HypothesisPropose")
        else ("Delegate", {"target": "implementer", "intent": "Go."})
    )
    for tool, arguments in (*MILESTONES, propose("min", "<", 1), work, update("SUPPORTED", "D001"), *CLOSE):
        if seat.holds(tool):
            await agent.call(tool, arguments)


@pytest.mark.parametrize("feature", [None, *OWNED])
def test_each_feature_can_be_switched_off_and_leaves_no_trace(study, feature):
    off = {feature, *(["verdict_validator"] if feature == "hypothesis_ledger" else [])} - {None}
    backend = ScriptedBackend(strategizer=adaptable, implementer=[evaluate(0, 1)])
    run = AgenticRun(study, backend=backend, runtime=dict.fromkeys(off, False), quiet=True)
    shown, result = str(list(run.plan().seats.values())), run.execute()

    assert result.status == "GATED"
    assert result.record.outcome.start.features_off == sorted(off)
    assert not [call for call in backend.calls if call.result.startswith("ERROR")]
    for key, (words, file) in OWNED.items():
        assert bool(re.search(words, shown)) == (key not in off), key
        assert not file or (result.run_dir / file).exists() == (key not in off), key


def test_the_charter_is_pinned_and_given_verbatim_to_those_who_judge(study):
    charter, seats = prompt("charter"), AgenticRun(study).plan().seats

    assert hashlib.sha256(charter.encode()).hexdigest()[:16] == "3bf62ebc93dd18b3"
    assert [name for name, seat in seats.items() if charter in seat.prompt] == ["strategizer", "critic", "referee"]


def test_open_milestones_hold_the_first_delegation_once_and_refuse_the_close(study):
    played = play(study, [propose(), delegate(), delegate(), *MILESTONES[:2], *INSIST], {"milestones_enabled": True})

    assert played.results("Delegate")[0].startswith("<adda-note>Not delegated yet")
    assert list(played.run.record.delegations) == ["D001"]
    assert played.status == "UNGATED"
    assert "milestones are open: oracle" in played.reason


def test_a_milestone_may_be_skipped_but_not_in_silence(study):
    skips = [
        ("MilestoneSet", {"milestone_id": "oracle", "status": "SKIPPED", "note": note}) for note in (" ", "Known.")
    ]
    played = play(study, [*MILESTONES[:2], *skips, *CLOSE], {"milestones_enabled": True})

    assert played.results("MilestoneSet")[2].startswith("ERROR:")
    assert played.status == "GATED"


def test_the_referee_advises_escalates_and_is_shown_to_the_critic(study):
    steps = [propose(), delegate(attack=True), update("SUPPORTED", "D001"), update("SUPPORTED", "D001"), *CLOSE]
    objection = [("Ruling", {"sound": False, "reason": "One point is no test."})]
    played = play(study, steps, {"verdict_validator": True}, implementer=[evaluate(1)], referee=objection)

    assert (played.status, played.verdicts()) == ("GATED", ["SUPPORTED"])
    assert "objected to H1 2 times" in played.results("HypothesisUpdate")[1]
    assert "One point is no test." in played.opening("critic")


def test_a_referee_that_hangs_does_not_hang_the_run(study):
    async def hang(agent):
        await asyncio.sleep(300)

    runtime = {"verdict_validator": True, "advisor_timeout": 0.1}
    played = play(study, [propose(), update("INCONCLUSIVE"), *CLOSE], runtime, referee=hang)

    assert (played.status, played.diagnostics()) == ("GATED", ["ADVISOR_UNAVAILABLE"])


def test_the_statement_review_writes_its_report_and_never_blocks(study):
    gap = {"element": "validity", "problem": "No noise level.", "question": "How noisy?"}
    played = play(
        study, CLOSE, options={"review_statement": True}, statement_reviewer=[("StatementReview", {"gaps": [gap]})]
    )

    assert played.status == "GATED"
    assert "No noise level." in played.file("problem_statement_review.md")
    assert "No noise level." in played.opening("strategizer")


def test_the_monitors_speak_and_never_block(study):
    def report(summary):
        return "Report", {"summary": summary, "least_sure": "", "friction": ""}

    workers = in_turn([evaluate(1, 1), evaluate(1, replicate=True), report("E99 is best.")], [report("y is 0.3.")])
    played = play(study, [propose(), delegate(), delegate(), *CLOSE], implementer=workers)

    assert played.status == "GATED"
    assert played.diagnostics() == ["DUPLICATE_EVALUATION", "UNLEDGERED_EVALS", "UNLEDGERED_EVALS"]
    assert "<adda-note>In D001: E99" in played.results("Delegate")[0]
    assert "E99" in played.opening("critic").partition("<science_monitor>")[2]


def test_rows_that_no_delegation_made_are_unstamped(study):
    graph = Graph("watched", PAIR.agents, "lead", PAIR.edges, "judge", features=["science_monitor"])

    assert alone(study, [evaluate(1), DONE, DONE], graph).diagnostics() == ["UNSTAMPED_ROWS"]


def test_a_worker_is_shown_the_registered_prediction(study):
    opening = play(study, [propose("min", "<", 0.5), delegate(attack=True), *CLOSE]).opening("implementer")

    assert "try to FALSIFY" in opening
    assert "min(y) < 0.5" in opening


def test_a_closed_hypothesis_can_be_reopened(study):
    assert play(study, [propose(), update("INCONCLUSIVE"), update("OPEN"), *CLOSE]).verdicts() == ["OPEN"]
