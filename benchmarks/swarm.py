"""A scripted swarm that is killed half-way and resumed: checks its limit and rotation, and times adda's own work."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from adda import AgenticRun, verify
from adda.testing import ScriptedBackend
from adda_swarm.commons.attempts import read_attempts
from adda_swarm.config import SwarmConfig
from adda_swarm.launch import write_study

TASK = """
task: {name: bench, description: Raise the number., seed: [seed]}
grader: {entrypoint: "grader:Number"}
agents: {count: 16}
labs: {count: 4}
adda: {runtime: {pipeline_deliverable: false}}
"""
GRADER = """
from pathlib import Path
from adda_swarm.grader import TaskGrader
class Number(TaskGrader):
    def evaluate(self):
        return float(Path(self.codebase_path, "number").read_text())
"""
DONE = ("Done", {"summary": "See the record.", "least_sure": "nothing", "friction": "nothing"})


async def work(agent):
    while True:
        await agent.Write(path="number", content=str(random.random()))
        if "ERROR" in await agent.Submit(title="Another number"):
            return


def play(study, resume):
    backend = ScriptedBackend(swarm_worker=work, lead=[DONE, DONE])
    return AgenticRun(study, backend=backend, resume_from=resume, quiet=True).execute()


def main(folder, attempts):
    (folder / "seed").mkdir()
    for number in range(10):
        (folder / f"seed/module{number}.py").write_text("".join(f"x{line} = {number}\n" for line in range(200)))
    (folder / "grader.py").write_text(GRADER)
    (task := folder / "task.yaml").write_text(TASK)
    write_study(SwarmConfig.from_yaml(task, f"run.stop.max_real_attempts={attempts}"), task, study := folder / "study")
    with subprocess.Popen([sys.executable, __file__, "--play", study]) as host:
        while (
            sum(path.read_bytes().count(b"evaluation.ended") for path in study.glob("runs/*/record.jsonl"))
            < attempts / 2
        ):
            assert host.poll() is None
            time.sleep(0.1)
        host.kill()
    before, cpu = len(read_attempts(study)), time.process_time()
    run = play(study, True)
    cpu, events = time.process_time() - cpu, run.record.events
    resumed, stopped = (next(e.time for e in events if e.kind == kind) for kind in ("run.resumed", "swarm.stopped"))

    labs, moved = {f"agent-{number + 1}": number % 4 + 1 for number in range(16)}, {}
    cycles = [event.data for event in events if event.kind == "swarm.rotated"]
    for cycle in cycles:
        labs |= cycle["moves"]
        assert set(Counter(labs.values()).values()) == {4}
        assert len(cycle["moves"]) <= 2
        assert all(cycle["at"] - moved.get(agent, -100) >= 100 for agent in cycle["moves"])
        moved |= dict.fromkeys(cycle["moves"], cycle["at"])
    assert [cycle["at"] for cycle in cycles] == list(range(50, attempts + 1, 50))
    # The best attempt is graded once more, to confirm it.
    assert len(read_attempts(study)) == run.record.budget.spent - 1 == attempts
    assert (run.status, verify(study).findings) == ("GATED", [])
    print(f"Exactly {attempts} attempts, killed after {before}; {sum(len(c['moves']) for c in cycles)} moves.")
    after = (attempts - before) / 1000
    print(f"An attempt took {(stopped - resumed) / after:.1f} ms in all, and {cpu / after:.1f} ms of the host's CPU.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, default=1000)
    parser.add_argument("--play", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.play:
        play(arguments.play, False)
    else:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder).resolve(), arguments.attempts)
