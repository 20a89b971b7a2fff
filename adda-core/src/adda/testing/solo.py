"""The smallest run that a contract suite can make: one agent that evaluates, and a reviewer that passes anything."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from adda.api.declarations import Agent, Graph
from adda.problem import Design
from adda.run.agentic_run import AgenticRun
from adda.testing.scripted import ScriptedBackend

_AGENTS = Agent("lead", "Evaluate.", ("Evaluate", "Read")), Agent("judge", "Judge.")
SOLO = Graph("solo", _AGENTS, "lead", reviewer="judge")
_DONE = "Done", {"summary": "See the record.", "least_sure": "nothing", "friction": "nothing"}


def evaluating(study: Path, *batches: Sequence[Design], **options: Any) -> AgenticRun:
    """A run that evaluates these batches and closes. Its headline is not repeated, so that every row is the caller's.

    It runs no code of an agent's, so it needs no sandbox.
    """
    calls = [("Evaluate", {"designs": list(batch), "replicate": True}) for batch in batches]
    backend = ScriptedBackend(lead=[*calls, _DONE, _DONE])
    overrides = {"sandbox.enabled": False, "evaluator.deterministic": True, **options.pop("overrides", {})}
    return AgenticRun(study, graph=SOLO, backend=backend, quiet=True, overrides=overrides, **options)
