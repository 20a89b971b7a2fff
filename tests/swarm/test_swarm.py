"""The commons, cadence, labs, coordination, limits and sessions."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from adda import AgenticRun, load_run
from adda.commands import installed
from adda.testing import ScriptedBackend, make_study
from adda_swarm.cadence import streaks
from adda_swarm.commons.attempts import read_attempts, write_attempt
from adda_swarm.commons.standings import Entry, Standings
from adda_swarm.config import SwarmConfig
from adda_swarm.grader import GraderInterface, TaskGrader
from adda_swarm.rotation import moves_of
from adda_swarm.settings import Swarm
from adda_swarm.types import Attempt, Score, ScoreBundle, Task
from kit import CLOSE, DONE, INTERVIEW, Played, adda, until
from swarm.stage import each, make_task, name_of, submit, swarm
from wire.openai_server import OpenAIServer

OUTSIDE = Attempt("abc123", "agent-9", "Improved performance", 85.0, "improved", "def456", "2025-03-15T10:30:00+00:00")
NOTE = ("WriteNote", {"title": "Vectorization insights", "text": "Loops are slow."})
SKILL = [("Write", {"path": "profiler/SKILL.md", "content": "Times it."}), ("ShareSkill", {"folder": "profiler"})]


def test_the_types_and_the_defaults(tmp_path):
    config = SwarmConfig.from_yaml(make_task(tmp_path))
    agents, rotation = config.agents, config.labs.rotation

    assert (agents.count, agents.model, agents.max_turns, agents.timeout, agents.research) == (
        1,
        "sonnet",
        0,
        1200,
        True,
    )
    assert (rotation.every, rotation.rank_window, rotation.min_evals, rotation.rotation_cooldown) == (50, 20, 3, 100)
    assert (config.grader.timeout, config.workspace.results_dir, config.run.session) == (300, "./results", "local")
    assert Task(id="t", name="T", description="D", metadata={"files": ["solution.py"]}).metadata["files"]
    assert ScoreBundle(scores={"eval": Score(value=0.85, name="eval")}, aggregated=0.85).scores["eval"].is_public
    assert issubclass(TaskGrader, GraderInterface)


def test_an_outside_attempt_is_listed_and_imported_but_never_the_headline(tmp_path):
    write_attempt(tmp_path / "anywhere", OUTSIDE)
    write_attempt(tmp_path / "results/my-task", OUTSIDE)
    played = swarm(make_task(tmp_path), submit(1, 2, 3), "run.stop.max_real_attempts=2")

    assert read_attempts(tmp_path / "anywhere") == [OUTSIDE]
    assert [attempt.score for attempt in played.attempts] == [1, 2, 85]
    assert (played.status, played.headline.value, played.run.best.evidence) == ("GATED", 2, "self-reported")


async def after(agent, kind):
    while not any(event.kind == kind for event in agent.session.record.events):
        await asyncio.sleep(0.01)


async def look(agent):
    await after(agent, "swarm.skill")
    calls = [("ReadNotes", {"ids": ["N1"]}), ("UseSkill", {"skill": "K1"}), ("ShowAttempt", {"attempt": "E1"})]
    return [*calls, ("Checkout", {"attempt": "E1"})]


def test_a_lab_shares_its_attempts_notes_and_skills_with_no_other(tmp_path):
    workers = each(agent_1=[*submit(7), NOTE, *SKILL], agent_2=look, agent_3=look)
    played = swarm(make_task(tmp_path), workers, "agents.count=3", "labs.count=2")
    shown = {panel.name: repr(panel.show(played.run.record)) for panel in installed("panel")}

    for tool, words in {
        "ReadNotes": "Loops",
        "UseSkill": "Times it",
        "ShowAttempt": "+print(7)",
        "Checkout": "E1",
    }.items():
        mine, theirs = sorted(played.results(tool), key=lambda text: text.startswith("ERROR"))
        assert (words in mine, mine.startswith("ERROR"), theirs.startswith("ERROR")) == (True, False, True)
    assert played.file("work/agent-3/.skills/profiler/SKILL.md") == played.file("swarm/skills/profiler/SKILL.md")
    assert (played.file("work/agent-2/solution.py"), played.file("work/agent-3/solution.py")) == (
        "print(0)",
        "print(7)",
    )
    assert re.match(r"---\ncreator: agent-1\ncreated: \S+\n---\n\n# Vectorization", played.file("swarm/notes/N1.md"))
    assert ("agent-1" in shown["Leaderboard"], "+print(7)" in shown["Lineage"], "Loops" in shown["Notes"]) == (
        True,
    ) * 3


def test_what_is_switched_off_is_gone(tmp_path):
    async def borrow(agent):
        await after(agent, "evaluation.ended")
        return [("Checkout", {"attempt": "E1"})]

    off = ["sharing.attempts=false", "sharing.notes=false", "sharing.skills=false", "agents.research=false"]
    played = swarm(make_task(tmp_path), each(agent_1=submit(7), agent_2=borrow), "agents.count=2", *off)
    system = played.file("debug/transcripts/D001.jsonl")[0]

    assert {tool["name"] for tool in system["tools"]} == {
        "RunPython",
        "Bash",
        "Write",
        "Edit",
        "Submit",
        "Checkout",
        "Read",
        "Report",
    }
    assert not re.search("notes|skill|Leaderboard|a note", system["text"] + played.results("Submit")[0])
    assert played.results("Checkout")[0].startswith("ERROR")
    assert played.file("run_status.json")["features_off"] == ["attempts", "notes", "pipeline_deliverable", "skills"]


def test_a_plateau_counts_from_its_anchor():
    assert list(streaks([1.00, 1.05, 1.09, 1.11, None], 0.1)) == [0, 1, 2, 0, 1]


def test_cadence_and_personas_reach_the_worker(tmp_path):
    async def second(agent):
        await after(agent, "delegation.ended")
        return submit(1)

    cadence = "[{name: reflect, every: 2}, {name: tidy, every: 4, is_global: true, options: {prompt: Tidy}}, "
    cadence += "{name: pivot, every: 2, trigger: plateau, options: {epsilon: 0.1}}]"
    workers = each(agent_1=submit(1.00, 1.05, 1.09), agent_2=second)
    played = swarm(
        make_task(tmp_path), workers, "agents.count=2", f"agents.cadence={cadence}", "coordination.auto_personas=true"
    )

    assert [re.findall("Reflect|Tidy|Pivot", text) for text in played.results("Submit")] == [
        [],
        ["Reflect"],
        ["Pivot"],
        ["Tidy"],
    ]
    assert [re.search("Refine|Explore", each.intent)[0] for each in played.run.record.delegations.values()] == [
        "Refine",
        "Explore",
    ]


def rotated(scores, labs, cycle=1, moved=(), seed=0, **rules):
    """Each agent's scores in order. Agents are dealt to the labs in turn."""
    standings = Standings()
    standings.moved = dict(moved)
    for number, merits in enumerate(scores, 1):
        standings.by_agent[f"agent-{number}"] = [Entry("", None, 0, "", {}, "", merit, 1) for merit in merits]
    config = Swarm(agents={"count": len(scores)}, labs={"count": labs, "rotation": {"min_evals": 1} | rules})
    return {int(agent[6:]): lab for agent, lab in moves_of(cycle, config, standings, seed).items()}


def test_each_rule_of_rotation():
    scores = [[9], [5], [1], [3, 3], [4, 4], [0, 0]]

    assert rotated(scores, 3) == {1: 3, 3: 1}
    assert rotated(scores, 3, min_evals=2) == {5: 3, 6: 2}
    assert rotated([[9, 0], *scores[1:]], 3, rank_window=1) == {2: 3, 3: 2}
    assert rotated(scores, 3, cycle=2, moved={"agent-1": (1, 50)}) == {2: 3, 3: 2}
    assert rotated(scores, 3, cycle=2, moved={"agent-1": (1, 50)}, rotation_cooldown=50) == {1: 3, 3: 1}
    assert rotated(scores, 3, max_per_cycle=1) == {}
    assert rotated(scores[:5], 3, max_per_cycle=1) == {1: 3}
    assert [rotated(scores, 3, cycle, dest_weighting="round_robin")[1] for cycle in (1, 2, 3)] == [2, 3, 2]
    to_the_stronger = {
        way: sum(rotated(scores, 3, seed=seed, dest_weighting=way)[1] == 2 for seed in range(300))
        for way in ("uniform", "score")
    }
    assert 125 < to_the_stronger["uniform"] < 175 < to_the_stronger["score"] < 225


@pytest.mark.parametrize("enabled", ["true", "false"])
def test_a_worker_is_told_when_it_moves(tmp_path, enabled):
    rules = f"labs={{count: 2, rotation: {{every: 4, min_evals: 1, enabled: {enabled}}}}}"
    played = swarm(make_task(tmp_path), submit(1, 2, 3, 4), "agents.count=2", rules)

    assert any("You have moved to lab 2" in call.result for call in played.backend.calls) == (enabled == "true")


def test_a_stalled_agent_is_restarted_but_not_one_that_waits_for_a_grade(tmp_path):
    async def script(agent):
        if agent.session.delegation.id == "D001":
            for call in submit("import time; time.sleep(2); print(1)"):
                await agent.call(*call)
            await asyncio.sleep(99)

    played = swarm(make_task(tmp_path), script, "agents.timeout=1")

    assert [each.state for each in played.run.record.delegations.values()] == ["cancelled", "finished"]
    assert (played.diagnostics(), played.headline.value) == (["AGENT_STALLED"], 1)


def test_max_turns_restarts_an_agent_from_a_digest_with_its_files(tmp_path):
    calls = [("Bash", {"command": "echo 'print(1, end=str())' >> solution.py"}), submit(0)[1], ("Report", DONE[1])]
    played = swarm(
        make_task(tmp_path), calls, "agents.max_turns=2", "run.stop.max_real_attempts=3", "task.seed=[grader.py]"
    )

    assert [attempt.score for attempt in played.attempts] == [1, 11, 111]
    assert "E2 by agent-1: 11, improved" in played.opening("swarm_worker")


def test_managed_work_starts_when_what_it_waits_for_is_done(tmp_path):
    (tmp_path / "plan.json").write_text(
        '[{"id": "b", "goal": "Second.", "after": ["a"]}, {"id": "a", "goal": "First."}]'
    )
    assign = [("Assign", {"worker": worker, "goal": "Third.", "after": ["b"]}) for worker in ("agent-1", "agent-3")]
    config = "coordination={enabled: true, coordinator_threshold: 3, workers_per_coordinator: 2, seed: plan.json}"
    played = swarm(make_task(tmp_path), submit(1), "agents.count=3", config, coordinator=each(coordinator_1=assign))
    delegations = played.run.record.delegations.values()

    assert [each.args["item"] for each in delegations if each.target == "swarm_worker"] == ["a", "b", "W1"]
    assert {each.args["agent"] for each in delegations if each.target == "coordinator"} == {
        "coordinator-1",
        "coordinator-2",
    }
    assert "not one of your workers" in played.results("Assign")[1]
    assert "b reported: Done as asked" in played.opening("swarm_worker")


@pytest.mark.parametrize("mode", ["advisory", "auto"])
def test_an_adviser_suggests_and_a_small_swarm_is_flat(tmp_path, mode):
    advice = [("Suggest", {"text": "Try ten."})]
    played = swarm(make_task(tmp_path), submit(1), f"coordination={{enabled: true, mode: {mode}}}", coordinator=advice)

    assert ("coordinator-1 suggests: Try ten." in played.results("Submit")[0]) == (mode == "advisory")


def test_the_swarm_works_on_numeric_designs(tmp_path):
    async def script(agent):
        for x1 in (99, 3, int(name_of(agent)[-1])):
            await agent.SubmitDesign(title="Try", design={"x1": x1, "x2": -2})

    study = make_study(tmp_path, graph="swarm", eval_budget=5, swarm={"agents": {"count": 2}})
    backend = ScriptedBackend(swarm_worker=script, lead=CLOSE)
    played = Played(AgenticRun(study, backend=backend, quiet=True).execute(), backend)

    assert (played.status, played.headline.value) == ("GATED", 0)
    assert [row.origin for row in played.rows] == [*["SubmitDesign"] * 5, "confirmation"]
    assert (study / "pipeline.ipynb").exists()


def test_a_large_swarm_stops_exactly_rotates_and_survives_a_kill():
    script = Path(__file__).parents[2] / "benchmarks/swarm.py"

    assert "Exactly 150 attempts" in subprocess.check_output([sys.executable, script, "--attempts", "150"], text=True)


def model(request):
    if "Submit" in request.tools:
        return submit(len(request.history))
    return [DONE] if "Done" in request.tools else [("Verdict", {"verdict": "PASS", "findings": [], **INTERVIEW})]


def launching(task, server, *more):
    served = ["agents.runtime=openai", "agents.model=m", f"adda.base_url={server.url}"]
    return adda("launch", "-c", task, *served, *more)


def test_launch_takes_overrides_shows_the_viewer_and_resumes(tmp_path):
    shutil.copytree(make_task(tmp_path).parent / "seed", tmp_path / "repo")
    (tmp_path / "repo/extra.py").touch()
    places = ["workspace.results_dir=out", "workspace.repo_path=repo"]
    with OpenAIServer(model) as server:
        first = launching(tmp_path / "task.yaml", server, *places, "run.stop.max_real_attempts=2", "run.ui=true")
        again = launching(
            tmp_path / "task.yaml", server, *places, "run.stop.max_real_attempts=3", "run.verbose=true", "--resume"
        )

    assert (first.returncode, again.returncode, len(read_attempts(tmp_path / "out/my-task"))) == (0, 0, 3)
    assert "http://127.0.0.1" in first.stdout
    assert ("E2 by agent-1" in first.stdout, "E4 by agent-1" in again.stdout) == (False, True)
    assert (load_run(tmp_path / "out/my-task").run_dir / "best/extra.py").exists()


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_a_tmux_session_detaches(tmp_path):
    with OpenAIServer(model) as server:
        ended = launching(make_task(tmp_path), server, "run.session=tmux", "run.stop.max_real_attempts=1")
        until(lambda: any('"GATED"' in path.read_text() for path in tmp_path.glob("results/*/runs/*/run_status.json")))

    assert "tmux -L adda-my-task attach" in ended.stdout


def test_the_docker_command_runs_the_same_launch_and_holds_no_key(tmp_path, monkeypatch):
    (docker := tmp_path / "docker").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 3')
    docker.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    ended = adda("launch", "-c", task := make_task(tmp_path / "t"), "run.session=docker", "run.docker_image=mine:1")
    words = ended.stdout.splitlines()

    assert (ended.returncode, words[0], words[-1]) == (3, "run", "run.session=local")
    assert words[words.index("mine:1") :][:5] == ["mine:1", "adda", "launch", "-c", str(task)]
    assert {"--env=OPENAI_API_KEY", f"--volume={task.parent}:{task.parent}"} < set(words)
    assert "sk-secret" not in ended.stdout
