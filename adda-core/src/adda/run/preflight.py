"""Everything that is checked before a run spends anything. `doctor` and `run` share it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Collection, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from adda.agents.chat import ChatBackend
from adda.agents.spending import cost_of
from adda.api.backend import Usage
from adda.errors import Finding, RunError, StudyError, did_you_mean
from adda.meter.pool import WorkerPool, name_of_loader
from adda.plan.plugins import Plugins, name_of
from adda.plan.resolve import Plan
from adda.plan.team import Team
from adda.run.prior import Rows, read_prior
from adda.sandbox.policy import study_policy
from adda.sandbox.sandbox import Sandbox
from adda.sandbox.selftest import choose_sandbox
from adda.study.config import DEFAULT_GRAPH
from adda.study.study import Study


@dataclass
class Preflight:
    """What the checks found. `pool` is there if it loaded the user's evaluator, and `sandbox` if it passed its test."""

    findings: list[Finding]
    pool: WorkerPool | None = None
    sandbox: Sandbox | None = None
    prior: dict[str, Rows] = field(default_factory=dict)


@asynccontextmanager
async def preflight(plan: Plan, known_prior: Collection[str] = ()) -> AsyncIterator[Preflight]:
    study, evaluator, ready, pool = plan.study, plan.evaluator, Preflight([]), None
    try:
        if evaluator:
            size = await plan.executor.slots(study, plan.executor_config)
            describe = partial(evaluator.describe, study, plan.evaluator_config)
            pool = WorkerPool(study, name_of_loader(evaluator.load), describe, size)
        else:
            ready.prior = read_prior(study, plan.plugins, known=known_prior)
    except StudyError as error:
        ready.findings += error.findings

    async def load_evaluator(pool: WorkerPool) -> None:
        try:
            await pool.warm_up()
        except RunError as error:
            fix = "Fix the evaluator, or install what it imports; `evaluator.python` names another environment."
            raise StudyError(Finding(str(error), fix)) from None
        if misfits := list(_misfits(plan, pool)):
            raise StudyError(*misfits)
        ready.pool = pool
        inputs, outputs = pool.parameters.required, pool.description.outputs
        ready.prior = read_prior(study, plan.plugins, inputs, outputs, known_prior)

    async def confine() -> None:
        if missing := list(_missing_paths(study)):
            raise StudyError(*missing)
        secrets = [*(pool.description.hide if pool else ()), *outputs_of_runs(study, plan.team, plan.plugins)]
        ready.sandbox = await choose_sandbox(study, study_policy(study, secrets))

    async def check_backends() -> None:
        found = [f for backend in plan.backends.values() for f in await backend.check(study, plan.seats_of(backend))]
        if found := found or list(dict.fromkeys(_unpriced(plan))):
            raise StudyError(*found)

    try:
        async with asyncio.TaskGroup() as group:
            steps = [*([load_evaluator(pool)] if pool else []), confine(), check_backends()]
            tasks = [group.create_task(_findings_of(step)) for step in steps]
        ready.findings += [finding for task in tasks for finding in task.result()]
        yield ready
    finally:
        if pool:
            await pool.close()


def outputs_of_runs(study: Study, team: Team, plugins: Plugins) -> list[Path]:
    """The files that features write in the study's folder: this run's, on or off, and the default graph's.

    An earlier run is most likely to have used the default graph, and agents must not read its answer.
    """
    usual = {name_of(f) for graph in plugins.declared("graph") if graph.name == DEFAULT_GRAPH for f in graph.features}
    features = [*team.features, *team.withheld, *(f for f in plugins.declared("feature") if f.key in usual)]
    patterns = {pattern for feature in features for pattern in feature.hide}
    # A plain name is hidden even while there is no such file, since another run may write it meanwhile.
    return [path for pattern in patterns for path in (study.dir / pattern, *study.dir.glob(pattern))]


async def _findings_of(step: Awaitable[None]) -> tuple[Finding, ...]:
    try:
        await step
    except StudyError as error:
        return error.findings
    return ()


def _misfits(plan: Plan, pool: WorkerPool) -> Iterator[Finding]:
    """Where the config and the evaluator disagree."""
    config, outputs = plan.study.config, pool.description.outputs
    named = [(f"objective.{k}", name) for k, name in (config.objective.columns if config.objective else {}).items()]
    for key, name in (*named, *(("funnel", stage) for stage in config.funnel)):
        if name not in outputs:
            problem = f'config.yaml: {key} is "{name}", but the evaluator returns {", ".join(outputs)}.'
            yield Finding(problem, did_you_mean(name, outputs))
    columns = [*(config.design_space or pool.parameters.required), *outputs]
    for name in sorted({name for name in columns if columns.count(name) > 1}):
        yield Finding(f'config.yaml: "{name}" names two of the inputs and outputs.', "Rename one.")
    if config.design_space and (misfit := pool.parameters.misfit(config.design_space)):
        fix = "Give the evaluator one argument for each variable, with the same name."
        yield Finding(f"config.yaml: design_space does not fit: {misfit}", fix)


def _unpriced(plan: Plan) -> Iterator[Finding]:
    config = plan.study.config
    for seat in plan.seats.values() if config.budget_usd else ():
        backend = plan.backends[seat.backend]
        if backend.takes_model and not isinstance(backend, ChatBackend):
            problem = f'config.yaml has budget_usd, but the backend "{backend.name}" makes its own model calls.'
            yield Finding(problem, "Remove budget_usd, and limit the run with `budget`.")
        elif backend.takes_model and cost_of(Usage(1000, 0, 1000), seat, backend, config) is None:
            problem = f"config.yaml has budget_usd, but no price is known for {seat.backend}/{seat.model}."
            price = f'`prices: {{"{seat.model}": {{input: 0, output: 0}}}}`'
            yield Finding(problem, f"Give one in dollars for a million tokens, as in {price}.")


def _missing_paths(study: Study) -> Iterator[Finding]:
    config = study.config
    for key, written in (("sandbox.read", config.sandbox.read), ("sandbox.hide", config.sandbox.hide)):
        for path in written:
            if not study.path(path).exists():
                problem = f"config.yaml: {key} lists {path}, but there is no {study.path(path)}."
                yield Finding(problem, "Give a file or folder, relative to the study or absolute.")
