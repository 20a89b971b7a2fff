"""The way to run a study from Python."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from adda.api.backend import Backend
from adda.api.declarations import Graph
from adda.errors import Finding, StudyError
from adda.events import DEFAULT_STORE
from adda.plan.plugins import load_plugins, name_of
from adda.plan.resolve import Plan, resolve
from adda.run.conduct import Conductor
from adda.run.folder import find_run, host_is_gone, still_running
from adda.run.loop import run_to_end
from adda.run.preflight import preflight
from adda.run.resume import carried_over, objections, remember, unfinished_run
from adda.run.stored import Run, read_record
from adda.study.study import RUNS, load_study
from adda.terminal.hangup import outliving_the_terminal
from adda.terminal.progress import Progress
from adda.tools.catalog import CORE_TOOLS


class AgenticRun:
    """One run of a study. An argument wins over config.yaml, and None leaves it alone.

    `resume_from` continues a run: its folder, its name under runs/, or a study or True for the newest.
    `series` keeps the run in runs/<series>/, apart from the study's own runs and their notebook.
    `overrides` takes any dotted config key. `plugins` are modules or objects with hooks that are not installed.
    `quiet` turns off the progress display and the closing summary. Any other keyword is a top-level key of the
    config, such as one that a feature adds.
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
        interactive: bool = True,
        max_ask: int = 3,
        resume_from: str | Path | bool | None = None,
        series: str | None = None,
        overrides: Mapping[str, Any] | None = None,
        plugins: Iterable[object] = (),
        quiet: bool = False,
        **settings: Any,
    ) -> None:
        named = {
            "graph": graph and name_of(graph),
            "backend": backend and name_of(backend),
            "model": model,
            "budget": budget,
            "eval_budget": eval_budget,
            **settings,
            **{f"runtime.{key}": value for key, value in (runtime or {}).items()},
        }
        self._overrides = {**(overrides or {}), **{key: value for key, value in named.items() if value is not None}}
        self._study_dir, self._plugins, self._resume_from = Path(study_dir).expanduser(), tuple(plugins), resume_from
        if series is not None and not re.fullmatch(r"\w[\w.+-]*", series):
            raise StudyError(Finding(f'"{series}" cannot name a series.', "Use letters, digits, _ and -."))
        self._runs = Path(RUNS, series or "")
        self._graph = graph if isinstance(graph, Graph) else None
        self._backend = backend if isinstance(backend, Backend) else None
        self._interactive, self._max_ask, self._quiet = interactive, max_ask, quiet

    def plan(self) -> Plan:
        """Each agent's final prompt and tools, and the gates in order. Raises `StudyError`."""
        return self._resolve(self._overrides)

    def check(self) -> None:
        """Raises `StudyError` for whatever would refuse the run. It spends nothing."""

        async def findings() -> list[Finding]:
            async with preflight(self.plan()) as ready:
                return ready.findings

        if found := run_to_end(findings):
            raise StudyError(*found)

    def execute(self) -> Run:
        """Run to the end, and give the result whatever its status. Raises `StudyError` if it cannot start."""
        earlier, overrides = self._earlier(), self._overrides
        if earlier:
            kept = carried_over(self._study_dir, earlier.record)
            # The model and server of another backend would not suit this one.
            if overrides.get("backend", backend := kept.get("backend")) != backend:
                kept = {key: value for key, value in kept.items() if key not in ("model", "base_url")}
            overrides = {key: value for key, value in kept.items() if key not in overrides} | overrides
        with outliving_the_terminal():
            plan = self._resolve(overrides, stored=bool(earlier))
            return run_to_end(lambda: self._execute(plan, remember(plan.study.dir, overrides), earlier))

    def _resolve(self, overrides: Mapping[str, Any], stored: bool = False) -> Plan:
        study = load_study(self._study_dir, overrides, stored=stored)
        return resolve(study, load_plugins(self._plugins), CORE_TOOLS, self._graph, self._backend)

    def _earlier(self) -> Run | None:
        if not self._resume_from:
            return None
        runs = self._study_dir / self._runs
        newest = self._study_dir if runs.parent == self._study_dir else runs
        given = newest if self._resume_from is True else Path(self._resume_from).expanduser()
        places = (given, self._study_dir / given, runs / given)
        run_dir = find_run(next((place for place in places if place.is_dir()), given))
        if run_dir.parent != runs.resolve():
            problem = f"{run_dir} is not a run of {self._study_dir}."
            raise StudyError(Finding(problem, "Give its own study, or list it under `prior` in a new run."))
        if not host_is_gone(run_dir):
            raise StudyError(still_running(run_dir))
        return Run(run_dir, read_record(run_dir))

    async def _execute(self, plan: Plan, overrides: dict[str, Any], earlier: Run | None) -> Run:
        known_prior = {row.source for row in earlier.record.evaluations.prior} if earlier else ()
        async with preflight(plan, known_prior) as ready:
            if earlier and not ready.findings:
                ready.findings += objections(plan, ready.pool, earlier.record, earlier.run_dir)
            if ready.findings:
                raise StudyError(*ready.findings)
            if earlier and ready.pool and (store := earlier.record.evaluations.stores.get(DEFAULT_STORE)):
                ready.pool.keep_revision(store.revision)
            progress = Progress(quiet=self._quiet, interactive=self._interactive)
            if not earlier and self._runs == Path(RUNS) and (unfinished := unfinished_run(plan.study.dir)):
                progress.offer_resume(unfinished)
            return await Conductor(plan, ready, progress, self._max_ask, overrides).conduct(
                plan.study.dir / self._runs, earlier
            )
