"""Runs a small study through a real SDK against a loopback server."""

import json
from contextlib import contextmanager

from adda import Agent, AgenticRun, Edge, Graph
from adda.testing import make_study

KEY = "sk-loopback-0123456789"
DONE = ("Done", {"summary": "See the record.", "least_sure": "The optimum.", "friction": "nothing"})
GRAPH = Graph(
    "pair",
    [
        Agent("lead", "Lead the study.", ("Evaluate",)),
        Agent("helper", "Help.", ("Evaluate",)),
        Agent("judge", "Judge."),
    ],
    "lead",
    [Edge("lead", "helper")],
    "judge",
)


def evaluate(x1):
    return "Evaluate", {"designs": [{"x1": x1, "x2": -2}]}


def script(*replies):
    """The lead gives these replies, one to a request, and then closes. The judge passes it."""
    left = list(replies)

    def answer(request):
        if "Verdict" in request.tools:
            return [("Verdict", {"verdict": "PASS", "findings": []})]
        return left.pop(0) if left else [DONE]

    return answer


def led(server):
    return [request for request in server.requests if "Done" in request.tools]


def status(run):
    return json.loads((run.run_dir / "run_status.json").read_text())


def evaluated(run):
    return [row.inputs["x1"] for row in run.record.evaluations.rows]


class Rig:
    def __init__(self, backend, server, prefix, folder, monkeypatch):
        self.backend, self._server, self._monkeypatch = backend, server, monkeypatch
        self.key_variable, self.url_variable = f"{prefix}_API_KEY", f"{prefix}_BASE_URL"
        self.study = make_study(folder / "study", sandbox={"enabled": False}, evaluator={"deterministic": True})
        monkeypatch.setenv(self.key_variable, KEY)

    @contextmanager
    def serving(self, answer, **options):
        """The SDK's own variable points at the server, so that nothing can go anywhere else."""
        with self._server(answer, **options) as server:
            self._monkeypatch.setenv(self.url_variable, server.url)
            yield server

    def execute(self, graph=GRAPH, resume=False, **overrides):
        overrides = {"backend": self.backend, "model": "m"} | overrides
        return AgenticRun(self.study, graph=graph, overrides=overrides, resume_from=resume, quiet=True).execute()

    def play(self, *replies, **options):
        """The run, and the lead's requests."""
        with self.serving(script(*replies), key=KEY, **options) as server:
            return self.execute(), led(server)
