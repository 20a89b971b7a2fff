"""The classes that a grader builds on."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from subprocess import CompletedProcess
from typing import Any, Protocol, runtime_checkable

from adda_swarm.grader.candidate import Candidate
from adda_swarm.types import Score, ScoreBundle, Task


@runtime_checkable
class GraderInterface(Protocol):
    """`kwargs` holds `candidate`, whose `run_program` and `run_command` run the code confined."""

    async def grade(self, codebase_path: str, tasks: list[Task], **kwargs: Any) -> ScoreBundle: ...


class BaseGrader(ABC):
    """`candidate` and `private_dir` are set before each call of `grade`."""

    candidate: Candidate
    private_dir: str

    def __init__(self, name: str, description: str = "", is_public: bool = True, **kwargs: Any) -> None:
        self.name, self.description, self.is_public, self.args = name, description, is_public, kwargs

    @abstractmethod
    async def grade(self, codebase_path: str, tasks: list[Task]) -> ScoreBundle: ...

    def run_program(self, filename: str, *args: str, **options: Any) -> CompletedProcess[str]:
        """Run one of the candidate's Python files, confined. It takes `timeout` and `input`."""
        return self.candidate.run_program(filename, *args, **options)

    def run_command(self, *words: str, **options: Any) -> CompletedProcess[str]:
        """The same for any command, such as a compiler."""
        return self.candidate.run_command(*words, **options)

    def _make_score(self, value: float | None, explanation: str | None = None) -> Score:
        return Score(value, self.name, explanation, self.is_public)

    def _make_bundle(self, score: Score, aggregated: float | None = None) -> ScoreBundle:
        return ScoreBundle({score.name: score}, aggregated, self.is_public)


class TaskGrader(BaseGrader):
    """Write `evaluate`."""

    codebase_path: str
    tasks: list[Task]

    def __init__(self, name: str = "eval", **kwargs: Any) -> None:
        super().__init__(name, **kwargs)

    @abstractmethod
    def evaluate(self) -> float | ScoreBundle: ...

    async def grade(self, codebase_path: str, tasks: list[Task]) -> ScoreBundle:
        self.codebase_path, self.tasks = codebase_path, tasks
        result = await asyncio.to_thread(self.evaluate)
        return result if isinstance(result, ScoreBundle) else self.score(result)

    def score(self, value: float, explanation: str | None = None) -> ScoreBundle:
        return self._make_bundle(self._make_score(value, explanation), value)

    def fail(self, explanation: str) -> ScoreBundle:
        """No score. The attempt counts as crashed."""
        return self._make_bundle(self._make_score(None, explanation))
