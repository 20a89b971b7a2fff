"""The way to run a study from Python."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from adda.api.backend import Backend
from adda.api.declarations import Graph
from adda.api.errors import StudyError
from adda.plan.plugins import load_plugins, name_of
from adda.plan.resolve import Plan, resolve
from adda.run.conduct import Conductor
from adda.run.loop import run_to_end
from adda.run.preflight import preflight
from adda.run.stored import Run
from adda.study.study import load_study
from adda.terminal.progress import Progress
from adda.tools.catalog import CORE_TOOLS


class AgenticRun:
    """One run of a study. An argument wins over config.yaml, and None leaves it alone.

    `overrides` takes any dotted config key. `plugins` are modules or objects with hooks that are not installed.
    `quiet` turns off the progress display and the closing summary.
    """

    def __init__(
        self,
        study_dir: str | Path,
        *,
        graph: str | Graph | None = None,
        backend: str | Backend | None = None,
        model: str | None = None,
        budget: str | float | None = None,
        eval_budget: int | None = None,
        runtime: Mapping[str, Any] | None = None,
        review_statement: bool | None = None,
        interactive: bool = True,
        max_ask: int = 3,
        overrides: Mapping[str, Any] | None = None,
        plugins: Iterable[object] = (),
        quiet: bool = False,
    ) -> None:
        named = {
            "graph": graph and name_of(graph),
            "backend": backend and name_of(backend),
            "model": model,
            "budget": budget,
            "eval_budget": eval_budget,
            "review_statement": review_statement,
            **{f"runtime.{key}": value for key, value in (runtime or {}).items()},
        }
        self._overrides = {**(overrides or {}), **{key: value for key, value in named.items() if value is not None}}
        self._study_dir, self._plugins = study_dir, tuple(plugins)
        self._graph = graph if isinstance(graph, Graph) else None
        self._backend = backend if isinstance(backend, Backend) else None
        self._interactive, self._max_ask, self._quiet = interactive, max_ask, quiet

    def plan(self) -> Plan:
        """Each agent's final prompt and tools, and the gates in order. Raises `StudyError`."""
        study = load_study(self._study_dir, self._overrides)
        return resolve(study, load_plugins(self._plugins), CORE_TOOLS, self._graph, self._backend)

    def execute(self) -> Run:
        """Run to the end, and give the result whatever its status. Raises `StudyError` if it cannot start."""
        plan = self.plan()
        return run_to_end(lambda: self._execute(plan))

    async def _execute(self, plan: Plan) -> Run:
        async with preflight(plan) as ready:
            if ready.findings or not ready.pool or not ready.sandbox:
                raise StudyError(*ready.findings)
            progress = Progress(quiet=self._quiet, interactive=self._interactive)
            return await Conductor(plan, ready.pool, ready.sandbox, progress, self._max_ask).conduct()
