"""Graders, and what neither a worker nor its candidate can do."""

import json
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from adda import StudyError
from swarm.stage import make_task, submit, swarm

PACKING = Path(__file__).parents[2] / "studies/circle_packing"


def outcomes(played):
    return [(attempt.score, attempt.status) for attempt in played.attempts]


def test_attempts_are_commits_judged_against_the_agents_own_best(tmp_path):
    calls = [*submit(2, 1, "print(1 + 1)", "1 / 0", "print('nan')", 3), ("Checkout", {"attempt": "E2"}), *submit(4)]
    played = swarm(make_task(tmp_path), calls)
    run_dir, attempts = played.run.run_dir, played.attempts

    statuses = ["improved", "regressed", "baseline", "crashed", "crashed", "improved", "improved"]
    assert outcomes(played) == list(zip([2, 1, 2, None, None, 3, 4], statuses, strict=True))
    assert (played.status, played.headline.id, played.file("best/solution.py")) == ("GATED", "E7", "print(4)")
    assert attempts[-1].parent_hash == attempts[1].commit_hash
    git = ["git", "-C", run_dir / "swarm/repo.git"]
    assert subprocess.check_output([*git, "show", f"{attempts[0].commit_hash}:solution.py"]) == b"print(2)"
    assert subprocess.run([*git, "fsck"], capture_output=True).returncode == 0
    for words in ("Key files: solution.py.", "Think big.", "Your folder holds: solution.py."):
        assert words in played.opening("swarm_worker")


def test_minimising_stops_at_the_threshold_and_the_same_code_is_a_repeat(tmp_path):
    played = swarm(make_task(tmp_path), submit(5, 5, 1, 0), "grader.direction=minimize", "run.stop.score_threshold=2")

    assert outcomes(played) == [(5, "improved"), (5, "baseline"), (1, "improved")]
    assert played.rows[1].repeats == "E1"


BASE = """
from adda_swarm.grader.base import BaseGrader
from adda_swarm.types import Task, ScoreBundle

class Grader(BaseGrader):
    async def grade(self, codebase_path: str, tasks: list[Task]) -> ScoreBundle:
        score = self._make_score(0.85, explanation="Good result")
        return self._make_bundle(score, aggregated=0.85)
"""
PROTOCOL = """
from adda_swarm.types import Score, ScoreBundle

class Grader:
    async def grade(self, codebase_path, tasks, **kwargs):
        printed = float(kwargs["candidate"].run_program(tasks[0].metadata["files"][0]).stdout)
        return ScoreBundle({"a": Score(printed, "a", tasks[0].name), "b": Score(2, "b", "Hush", is_public=False)})
"""
OWN_PARTS = """
import pathlib, sys
from adda_swarm.grader import TaskGrader

class Grader(TaskGrader):
    def evaluate(self):
        setup = pathlib.Path(sys.prefix, "made").read_text().strip()
        return self.score(int(pathlib.Path(self.private_dir, "answers.txt").read_text()) + self.args["more"], setup)
"""


@pytest.mark.parametrize(
    ("grader", "overrides", "expected"),
    [
        (BASE, [], (0.85, "Good result")),
        (BASE, ["grader.args.is_public=false"], (0.85, "")),
        (PROTOCOL, [], (1.5, "my task")),
        (OWN_PARTS, ["grader.args.more=1", "grader.setup=['echo once >> $VIRTUAL_ENV/made']"], (4243, "once")),
    ],
    ids=["base", "not public", "protocol", "setup, args and private"],
)
def test_each_way_to_write_a_grader(tmp_path, grader, overrides, expected):
    (attempt,) = swarm(make_task(tmp_path, grader), submit(1), *overrides).attempts

    assert (attempt.score, attempt.feedback) == expected


def test_a_grader_that_crashes_or_hangs_costs_one_attempt_and_tells_no_secret(tmp_path):
    grader = """
    import os, time
    from adda_swarm.grader import TaskGrader
    class Grader(TaskGrader):
        def evaluate(self):
            code = int(self.run_program("solution.py", timeout=self.args["patience"]).stdout)
            print("the answer is 4242", flush=True)
            assert code != 1, "expected 4242"
            return [0, 0, os.abort, lambda: time.sleep(99), lambda: self.fail("Too small."), lambda: 5][code]()
    """
    calls = submit(1, 2, 3, 4, "while True: pass", 5)
    played = swarm(make_task(tmp_path, grader), calls, "grader.timeout=3", "grader.args.patience=2")

    assert [status for _, status in outcomes(played)] == [
        "crashed",
        "crashed",
        "timeout",
        "crashed",
        "timeout",
        "improved",
    ]
    assert "Too small." in played.results("Submit")[3]
    assert "4242" not in "".join(played.results("Submit"))


@pytest.mark.parametrize("mechanism", ["bubblewrap", "landlock"])
def test_neither_worker_nor_candidate_reads_a_secret_or_another_agents_work(tmp_path, mechanism):
    if mechanism == "bubblewrap" and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    task, study = make_task(tmp_path), tmp_path / "results/my-task"
    probe = f"""
    import pathlib
    paths = [pathlib.Path({str(tmp_path)!r}, name) for name in ("grader.py", "answers.txt", "task.yaml")]
    paths += [pathlib.Path("solution.py")]
    for pattern in (".adda_swarm/private/*/answers.txt", "config.yaml", "runs/*/record.jsonl", "runs/*/work/agent-2/*"):
        paths += pathlib.Path({str(study)!r}).glob(pattern)
    def reads(path):
        try:
            return bool(path.read_text())
        except OSError:
            return False
    print(sum(map(reads, paths)))
    """
    peek = [("RunPython", {"code": submit(probe)[0][1]["content"]}), ("Read", {"path": "record.jsonl"}), ("Query", {})]
    calls = [*peek, *submit(probe), ("Bash", {"command": f"ln -sf {tmp_path}/answers.txt solution.py"}), submit(0)[1]]
    # Even where the study lets agents read the task's folder.
    opened = f"adda.sandbox={{mechanism: {mechanism}, read: ['{tmp_path}']}}"
    played = swarm(task, calls, "agents.count=2", opened, "task.seed=[seed, '.']")

    # agent-2 finds its own solution.py twice.
    assert sorted(played.results("RunPython")) == ["1", "2"]
    assert all(text.startswith("ERROR") for text in played.results("Read") + played.results("Query"))
    assert set(outcomes(played)) == {(1, "improved"), (None, "crashed")}
    assert sorted(path.name for path in (played.run.run_dir / "best").iterdir()) == ["seed", "solution.py"]


@pytest.mark.parametrize(
    ("body", "program"),
    [
        ("import runpy; return runpy.run_path(self.codebase_path + '/solution.py')['score']", "score = 99"),
        (
            "import subprocess; return float(subprocess.check_output(['cat', 'solution.py'], cwd=self.codebase_path))",
            "99",
        ),
        ("self.run_program('solution.py'); return float(open(self.codebase_path + '/out').read())", "LINK"),
    ],
    ids=["imported", "run unconfined", "a link to the answers"],
)
def test_a_careless_grader_gives_no_score(tmp_path, body, program):
    grader = f"from adda_swarm.grader import TaskGrader\nclass Grader(TaskGrader):\n  def evaluate(self):\n    {body}"
    program = program.replace("LINK", f"import os; os.symlink({str(tmp_path / 'answers.txt')!r}, 'out')")

    assert outcomes(swarm(make_task(tmp_path, grader), submit(program))) == [(None, "crashed")]


@pytest.mark.parametrize(
    ("override", "said"),
    [
        ("agents.cuont=2", 'task.yaml: "agents.cuont" is not a known key. Did you mean "count"'),
        ("grader.entrypoint=grader:Gradr", "has no attribute 'Gradr'"),
        ("grader.private=[gone.txt]", "grader.private lists gone.txt"),
        ("grader.setup=['echo oh no; exit 3']", "exited with code 3: oh no"),
        ("coordination.seed=[{id: a, goal: A, after: [b]}, {id: b, goal: B, after: [a]}]", "has a cycle"),
        ("labs.count=2", "more than agents.count"),
        ("agents.cadence=[{name: dance, every: 1}]", "options.prompt"),
    ],
)
def test_a_bad_task_is_refused_with_the_cause(tmp_path, override, said):
    with pytest.raises(StudyError, match=said):
        swarm(make_task(tmp_path), [], override)


def test_the_circle_packing_grader_takes_the_seed_and_nothing_invalid():
    fault_in = runpy.run_path(PACKING / "grader.py")["fault_in"]
    seed = json.loads(subprocess.check_output(["python3", PACKING / "seed/pack.py"]))

    assert fault_in(seed) is None
    for last in ([0.2, 0.2, 0.05], [0.2, 0.2, -0.01], [0.2, float("nan"), 0.01], [0, 0, 1e-300], [0.2, 0.2, True]):
        assert fault_in([*seed[:-1], last])
    assert fault_in(seed[:-1])
