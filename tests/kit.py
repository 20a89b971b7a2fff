"""Short ways to play a study and to call the command."""

import csv
import json
import subprocess
import sys
import time
from textwrap import dedent

import psutil

from adda import Agent, AgenticRun, Edge, Graph
from adda.testing import ScriptedBackend

INTERVIEW = {"least_sure": "The optimum.", "friction": "nothing"}
DONE = ("Done", {"summary": "See the record.", **INTERVIEW})
CLOSE = [DONE, DONE]
INSIST = [DONE] * 12
LEAN = {"pipeline_deliverable": False, "milestones_enabled": False, "verdict_validator": False}
NOTEBOOK = {"pipeline_deliverable": True}
HANDS = ("Evaluate", "RunPython", "Bash", "Write", "Edit")
SOLO = Graph("solo", [Agent("lead", "Lead.", HANDS), Agent("judge", "Judge.")], "lead", reviewer="judge")
PAIR = Graph("pair", [*SOLO.agents, Agent("hand", "Work.", HANDS)], "lead", [Edge("lead", "hand")], "judge")


def propose(statistic=None, op=None, value=None, column="y", **more):
    check = {"check": {"statistic": statistic, "column": column, "op": op, "value": value, **more}} if op else {}
    return "HypothesisPropose", {
        "statement": "y is low.",
        "prediction": "Low.",
        "falsification_criterion": "High.",
    } | check


def delegate(target="implementer", attack=False, ids=("H1",), **more):
    anchors = {"hypothesis_ids": list(ids), "is_falsification_attempt": attack}
    return "Delegate", {"target": target, "intent": "Work.", **anchors, **more}


def update(status, *evidence, name="H1"):
    return "HypothesisUpdate", {"hypothesis_id": name, "status": status, "comment": "So.", "evidence": list(evidence)}


def evaluate(*x1s, x2=-2, **more):
    """With the default evaluator, y is (x1 - 1) squared."""
    return "Evaluate", {"designs": [{"x1": x1, "x2": x2} for x1 in x1s], **more}


def python(code):
    return "RunPython", {"code": dedent(code)}


def cell(source, kind="code", name="mine"):
    return "WriteCell", {"name": name, "kind": kind, "source": dedent(source)}


def done(**arguments):
    return "Done", DONE[1] | arguments


def register(code, outputs=("y",), **more):
    return [
        ("Write", {"path": "sim.py", "content": dedent(code)}),
        ("RegisterEvaluator", {"entrypoint": "sim.py:run", "output_names": list(outputs), **more}),
    ]


def in_turn(*scripts):
    """Another script for each session of one agent."""
    left = list(scripts)

    async def script(agent):
        for call in left.pop(0):
            await agent.call(*call)

    return script


class Played:
    def __init__(self, run, backend):
        self.run, self.backend, self.results = run, backend, backend.results
        self.status, self.reason, self.headline = run.status, run.reason, run.headline
        self.rows = run.record.evaluations.rows

    def file(self, name):
        text = (self.run.run_dir / name).read_text()
        if name.endswith(".jsonl"):
            return [json.loads(line) for line in text.splitlines()]
        if name.endswith(".csv"):
            return list(csv.DictReader(text.splitlines(keepends=True)))
        return json.loads(text, parse_constant=_not_strict) if name.endswith((".json", ".ipynb")) else text

    def diagnostics(self):
        return [row["event"] for row in self.file("debug/diagnostics.jsonl")]

    def opening(self, agent):
        return [text for name, text in self.backend.openings if name == agent][-1]

    def verdicts(self):
        return [hypothesis["status"] for hypothesis in self.file("hypotheses.json")]


def _not_strict(constant):
    raise ValueError(f"{constant} is not JSON")


def _vouched(options, confirm):
    """Unless a test is about confirming the answer, its evaluator is declared exact, so that all rows are its own."""
    return options | {"overrides": {"evaluator.deterministic": not confirm} | options.get("overrides", {})}


def play(study, strategizer, runtime=None, options=None, confirm=False, **scripts):
    """On the default graph, without its slow features unless `runtime` asks. Its critic passes anything."""
    backend = ScriptedBackend(strategizer=strategizer, **scripts)
    options = {"review_statement": False, "quiet": True, "runtime": LEAN | (runtime or {})} | (options or {})
    return Played(AgenticRun(study, backend=backend, **_vouched(options, confirm)).execute(), backend)


def alone(study, lead, graph=SOLO, options=None, confirm=False, **scripts):
    """On a graph with no features, whose entry agent does the work itself."""
    backend = ScriptedBackend(lead=lead, **scripts)
    return Played(
        AgenticRun(study, graph=graph, backend=backend, quiet=True, **_vouched(options or {}, confirm)).execute(),
        backend,
    )


def command(*words, module="adda.cli.app"):
    start = ["-c", "from adda.cli.app import main; main()"] if module == "adda.cli.app" else ["-m", module]
    return [sys.executable, *start, *map(str, words)]


def adda(*words, module="adda.cli.app", **options):
    ended = subprocess.run(command(*words, module=module), capture_output=True, text=True, input="", **options)
    assert "Traceback" not in ended.stderr, ended.stderr
    return ended


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
