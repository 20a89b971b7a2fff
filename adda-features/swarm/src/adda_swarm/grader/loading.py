"""Turns a grader into an evaluator. It runs in the worker, in the grader's own environment."""

from __future__ import annotations

import asyncio
import importlib
import inspect
import math
import statistics
import subprocess
import sys
import traceback
from collections.abc import Callable
from typing import Any

from adda_swarm.grader.base import BaseGrader, GraderInterface
from adda_swarm.grader.candidate import Candidate, Unconfined
from adda_swarm.types import ScoreBundle, Task

_RUNNING_CODE = frozenset({"exec", "subprocess.Popen", "os.system", "os.posix_spawn", "ctypes.dlopen"})


class NoScore(Exception):
    """Its message is all that the agent may be told."""


class ProgramTimedOut(NoScore):
    pass


def load_grader(settings: dict[str, Any]) -> Callable[..., dict[str, Any]]:
    sys.path.append(settings["folder"])
    module, _, name = settings["entrypoint"].partition(":")
    kind, current = getattr(importlib.import_module(module), name), list[Candidate]()

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event in _RUNNING_CODE and current:
            current[0].audit(event, args)

    def new_grader() -> Any:
        takes_name = issubclass(kind, BaseGrader) and "name" in inspect.signature(kind).parameters
        return kind(**({"name": "eval"} if takes_name else {}) | settings["args"])

    def evaluate(commit: str, _attached: dict[str, Any] | None = None) -> dict[str, Any]:
        if not _attached:
            raise NoScore("only Submit can have a commit graded")
        current[:] = [candidate := Candidate(**_attached)]
        try:
            grader, more = new_grader(), dict[str, Any]()
            if isinstance(grader, BaseGrader):
                grader.candidate, grader.private_dir = candidate, settings["private_dir"]
            elif any(each.kind is each.VAR_KEYWORD for each in inspect.signature(grader.grade).parameters.values()):
                more = {"candidate": candidate, "private_dir": settings["private_dir"]}
            return _outputs(asyncio.run(grader.grade(candidate.folder, [Task(**settings["task"])], **more)))
        except subprocess.TimeoutExpired as late:
            raise ProgramTimedOut(f"the program had not ended after {late.timeout:g} s") from None
        except Exception as error:
            if isinstance(error, NoScore | Unconfined) or type(error).__name__ == "InfrastructureError":
                raise
            # Its message may quote the private files, so it goes only to the log.
            traceback.print_exc()
            ran = "" if candidate.exit_code is None else f" after the program exited with code {candidate.exit_code}"
            raise NoScore(f"the grader raised {type(error).__name__}{ran}") from None

    if not isinstance(new_grader(), GraderInterface):
        raise TypeError(f"{name} has no method grade; subclass adda_swarm.grader.TaskGrader")
    sys.addaudithook(audit)
    return evaluate


def _outputs(bundle: ScoreBundle) -> dict[str, Any]:
    scores = bundle.scores.values()
    feedback = "\n".join(
        each.explanation for each in scores if each.explanation and each.is_public and bundle.is_public
    )
    values = [each.value for each in scores if each.value is not None]
    mean = statistics.fmean(values) if values and len(values) == len(scores) else None
    score = mean if bundle.aggregated is None else bundle.aggregated
    if score is None or not math.isfinite(score):
        raise NoScore(feedback or "the grader gave no finite score")
    return {"score": score, **({"feedback": feedback} if feedback else {})}
