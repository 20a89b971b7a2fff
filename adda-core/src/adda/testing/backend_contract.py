"""What every backend must do, as pytest classes to inherit from."""

import asyncio
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

import psutil

from adda.api.context import Context
from adda.api.declarations import Agent, Edge, Feature, Gate, Graph
from adda.run.agentic_run import AgenticRun
from adda.run.stored import Run
from adda.testing.studies import make_study


class ModelRequest(Protocol):
    """What reached the model. `history` has a (tool, arguments, result) for each call in this conversation."""

    system: str
    tools: Sequence[str]
    opening: str
    history: Sequence[tuple[str, Mapping[str, Any], str]]


Said = str | list[tuple[str, dict[str, Any]]]
Model = Callable[[ModelRequest], Said]

_INTERVIEW = {"least_sure": "The optimum.", "friction": "nothing"}
_AGENTS = (Agent("lead", "You lead."), Agent("helper", "You help, in µm.", ("Evaluate",)), Agent("judge", "You judge."))
_GRAPH = Graph("contract", _AGENTS, "lead", [Edge("lead", "helper")], "judge")


def _evaluate(x1: object) -> tuple[str, dict[str, Any]]:
    return "Evaluate", {"designs": [{"x1": x1, "x2": -2}]}


def _team(*helper: Said) -> Model:
    """The lead delegates once and closes, the helper makes these moves and reports, and the judge passes."""

    def model(request: ModelRequest) -> Said:
        if "Verdict" in request.tools:
            return [("Verdict", {"verdict": "PASS", "findings": []})]
        if "Done" in request.tools:
            first = "Delegate", {"target": "helper", "intent": "Try x1 = 1."}
            return [("Done", {"summary": "See the record.", **_INTERVIEW}) if request.history else first]
        made = len(request.history)
        for move in helper or ([_evaluate(1)],):
            if isinstance(move, str) or made <= 0:
                return move
            made -= len(move)
        return [("Report", {"summary": "E1 is best.", **_INTERVIEW})]

    return model


class BackendContract:
    """What every backend must do. Subclass it as `TestSomething`, and define `standing_in`.

    A backend that uses a model takes `ModelContract`.
    `graph` is for a backend that can play only one. `seconds` is ample time to reach the first evaluation.
    """

    graph: str | Graph = _GRAPH
    seconds: float = 2

    def standing_in(self, model: Model) -> AbstractContextManager[Mapping[str, Any]]:
        """Put `model` where the backend's model would be, and give the keywords for `AgenticRun` that select it."""
        raise NotImplementedError

    def _run(self, folder: Path, chosen: Mapping[str, Any], graph: Graph | None = None, **study: Any) -> AgenticRun:
        # The headline is not repeated, so that every row is the backend's.
        make_study(folder, eval_budget=12, sandbox={"enabled": False}, evaluator={"deterministic": True}, **study)
        return AgenticRun(folder, graph=graph or self.graph, quiet=True, interactive=False, **chosen)

    def _play(self, folder: Path, model: Model, **study: Any) -> tuple[Run, list[ModelRequest]]:
        requests: list[ModelRequest] = []

        def heard(request: ModelRequest) -> Said:
            requests.append(request)
            return model(request)

        before = set(psutil.Process().children(recursive=True))
        with self.standing_in(heard) as chosen:
            run = self._run(folder, chosen, **study).execute()
        assert set(psutil.Process().children(recursive=True)) <= before, "the backend left a process running"
        return run, requests

    def test_check_finds_nothing_wrong_and_calls_no_model(self, tmp_path: Path) -> None:
        requests: list[ModelRequest] = []
        with self.standing_in(lambda request: str(requests.append(request))) as chosen:  # type: ignore[func-returns-value]
            plan = self._run(tmp_path, chosen).plan()
            (backend,) = plan.backends.values()
            assert not asyncio.run(backend.check(plan.study, plan.seats_of(backend)))
        assert not requests

    def test_one_instance_closes_two_runs_at_once(self, tmp_path: Path) -> None:
        with self.standing_in(_team()) as chosen, ThreadPoolExecutor() as threads:
            (backend,) = self._run(tmp_path / "plan", chosen).plan().backends.values()
            codes = {n: f"def evaluate(x1, x2):\n    return {n} + (x1 - 1) ** 2 + (x2 + 2) ** 2" for n in (0, 1000)}
            planned = [self._run(tmp_path / str(n), {**chosen, "backend": backend}, code=codes[n]) for n in codes]
            runs = list(threads.map(AgenticRun.execute, planned))
        for least, run in zip(codes, runs, strict=True):
            assert run.status == "GATED", run.reason
            assert run.headline
            assert least <= run.headline.outputs["y"] < least + 100  # type: ignore[operator]
            assert (run.record.outcome.reviewed_by or "").startswith(f"{backend.name}/")
            assert all(row.delegation for row in run.record.evaluations.rows)

    def test_it_stops_at_once_when_the_run_ends_in_a_tool_call(self, tmp_path: Path) -> None:
        code, began = "import time\ndef evaluate(x1, x2):\n    time.sleep(600)", time.monotonic()
        run, _ = self._play(tmp_path, _team(), code=code, budget=self.seconds / 2)
        assert (run.status, "backstop" in run.reason) == ("UNGATED", True), run.reason
        assert time.monotonic() - began < self.seconds + 30


class ModelContract(BackendContract):
    """What a backend that uses a model must also do. `own_tools` are those that it shows whatever adda asks."""

    own_tools: Collection[str] = ()

    def test_the_model_gets_the_seat_and_the_results_and_nothing_is_edited(self, tmp_path: Path) -> None:
        run, requests = self._play(tmp_path, _team([_evaluate(0), _evaluate(1)], [_evaluate(2)]))
        assert run.status == "GATED", run.reason
        assert sorted(row.inputs["x1"] for row in run.record.evaluations.rows) == [0, 1, 2]
        helper = [request for request in requests if "Report" in request.tools]
        assert "You help, in µm." in helper[0].system
        assert set(helper[0].tools) - set(self.own_tools) == {"Evaluate", "Query", "Read", "Report"}
        assert run.record.outcome.start.brief in helper[0].opening
        assert "Try x1 = 1." in helper[0].opening
        assert "E3" in helper[2].history[2][2]
        for before, after in pairwise(helper):
            assert (after.system, after.tools, after.opening) == (before.system, before.tools, before.opening)
            assert after.history[: len(before.history)] == before.history
        usage = run.record.outcome.usage
        assert 0 < usage["calls"] <= len(requests)
        assert 0 not in (usage["input_tokens"], usage["output_tokens"]), "an unknown count must be None"

    def test_a_refused_call_is_explained_to_the_model_and_is_not_run(self, tmp_path: Path) -> None:
        run, requests = self._play(tmp_path, _team([_evaluate(99)], [_evaluate(1)]))
        assert (run.status, len(run.record.evaluations.rows)) == ("GATED", 1), run.reason
        assert any("ERROR:" in result and "99" in result for request in requests for *_, result in request.history)

    def test_a_worker_that_only_talks_is_reminded_and_then_fails_alone(self, tmp_path: Path) -> None:
        run, requests = self._play(tmp_path, _team("I would rather talk."))
        assert run.record.delegations["D001"].state == "failed"
        assert 1 < sum("Report" in request.tools for request in requests) < 10
        assert run.status != "FAILED", run.reason

    def test_an_advisor_answers_in_words(self, tmp_path: Path) -> None:
        answers = []

        async def consult(ctx: Context) -> None:
            answers.append(await ctx.consult("sage", "Is it wise?"))

        advice = Feature("advice", gates=[Gate("ask", "start", consult, advisor=Agent("sage", "You advise."))])
        graph, closing = Graph("advised", _AGENTS[:1], "lead", features=[advice]), {"summary": "None.", **_INTERVIEW}
        self._play(tmp_path, lambda r: [("Done", closing)] if "Done" in r.tools else "It is.", graph=graph)
        assert answers == ["It is."]

    def test_it_stops_at_once_when_the_run_ends_in_a_model_call(self, tmp_path: Path) -> None:
        over, began = threading.Event(), time.monotonic()
        try:
            run, _ = self._play(tmp_path, lambda _: str(over.wait(600)), budget=self.seconds / 2)
        finally:
            over.set()
        assert (run.status, "backstop" in run.reason) == ("UNGATED", True), run.reason
        assert time.monotonic() - began < self.seconds + 30
