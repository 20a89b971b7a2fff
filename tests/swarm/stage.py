"""A small task, whose score is the number that its program prints, and a way to play it."""

from textwrap import dedent

from adda import AgenticRun
from adda.testing import ScriptedBackend
from adda_swarm.commons.attempts import read_attempts
from adda_swarm.config import SwarmConfig
from adda_swarm.launch import write_study
from kit import CLOSE, Played

TASK = """
task: {name: my task, description: Print a large number., files: [solution.py], tips: Think big., seed: [seed]}
grader: {entrypoint: "grader:Grader", private: [answers.txt]}
adda: {runtime: {pipeline_deliverable: false}}
"""
GRADER = """
from adda_swarm.grader import TaskGrader
from adda_swarm.types import ScoreBundle

class Grader(TaskGrader):
    def evaluate(self) -> float | ScoreBundle:
        result = self.run_program("solution.py")
        return float(result.stdout.strip())
"""


def make_task(folder, grader=GRADER):
    (folder / "seed").mkdir(parents=True, exist_ok=True)
    for name, text in {
        "task.yaml": TASK,
        "grader.py": dedent(grader),
        "answers.txt": "4242",
        "seed/solution.py": "print(0)",
    }.items():
        (folder / name).write_text(text)
    return folder / "task.yaml"


def submit(*programs):
    """A number stands for the program that prints it."""
    texts = [dedent(each) if isinstance(each, str) else f"print({each})" for each in programs]
    return [
        call
        for text in texts
        for call in (("Write", {"path": "solution.py", "content": text}), ("Submit", {"title": "Try"}))
    ]


def name_of(agent):
    return agent.session.delegation.args["agent"]


def each(**scripts):
    """By agent, with _ for -, a script for its first session."""

    async def script(agent):
        calls = scripts.pop(name_of(agent).replace("-", "_"), ())
        for call in await calls(agent) or () if callable(calls) else calls:
            await agent.call(*call)

    return script


def swarm(task, workers, *overrides, resume=False, **scripts):
    study = task.parent / "results/my-task"
    write_study(SwarmConfig.from_yaml(task, *overrides), task, study)
    backend = ScriptedBackend(swarm_worker=workers, **{"lead": CLOSE} | scripts)
    played = Played(AgenticRun(study, backend=backend, quiet=True, resume_from=resume).execute(), backend)
    played.attempts = read_attempts(study)
    return played
