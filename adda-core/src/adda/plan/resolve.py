"""One pure function from a study and the plugins to a frozen plan, which `doctor` prints and `run` obeys."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from adda.api.backend import Backend
from adda.api.declarations import Graph, Tool
from adda.api.evaluator import Evaluator
from adda.api.executor import Executor
from adda.api.optimiser import OptimiserFactory
from adda.api.seat import Seat
from adda.errors import Finding, StudyError, did_you_mean
from adda.plan.plugins import Plugins, name_of
from adda.plan.team import Member, Team, assemble
from adda.study.config import Extensible, Node
from adda.study.schema import read_config
from adda.study.study import Study

T = TypeVar("T")


@dataclass(frozen=True)
class Plan:
    """All that a run will obey: its team, who plays each seat, and what evaluates, where."""

    study: Study
    plugins: Plugins
    team: Team
    seats: Mapping[str, Seat]
    backends: Mapping[str, Backend]
    evaluator: Evaluator | None
    evaluator_config: Any
    executor: Executor
    executor_config: Any
    optimisers: Mapping[str, OptimiserFactory]

    def seats_of(self, backend: Backend) -> list[Seat]:
        return [seat for seat in self.seats.values() if seat.backend == backend.name]


def resolve(
    study: Study, plugins: Plugins, core: Sequence[Tool], graph: Graph | None = None, backend: Backend | None = None
) -> Plan:
    """`graph` and `backend` stand in for the installed ones that the config names. Raises `StudyError`."""
    config = study.config
    findings: list[Finding] = []

    def attempt(step: Callable[[], T]) -> T | None:
        try:
            return step()
        except StudyError as error:
            findings.extend(error.findings)
            return None

    def find_backend(name: str) -> Backend:
        given = backend if backend and backend.name == name else None
        return given or plugins.get("backend", name, "config.yaml: backend is")

    team = attempt(lambda: _team(study, plugins, core, graph))
    evaluator = attempt(lambda: _evaluator(study, plugins))
    executor = attempt(lambda: _executor(study, plugins))
    seats: dict[str, Seat] = {}
    if team:
        advisors = [g.advisor.name for f in plugins.declared("feature") for g in f.gates if g.advisor]
        for name in config.nodes.keys() - {*team.members, *advisors}:
            findings.append(
                Finding(f'config.yaml: nodes has "{name}", who is no agent.', did_you_mean(name, team.members))
            )
        for member in team.members.values():
            if seat := attempt(lambda member=member: _seat(member, study, find_backend)):  # type: ignore[misc]
                seats[member.name] = seat
    optimisers = team and attempt(lambda: _optimisers(study, team, plugins))
    if findings or not team or not evaluator or not executor:
        raise StudyError(*dict.fromkeys(findings))
    backends = {seat.backend: find_backend(seat.backend) for seat in seats.values()}
    return Plan(study, plugins, team, seats, backends, *evaluator, *executor, optimisers or {})


def _unknown_keys(block: Extensible, under: str, known: Sequence[str]) -> Iterator[Finding]:
    for key in block.extra:
        if key not in known:
            problem = f'config.yaml: "{under}{key}" is not a known key.'
            fix = did_you_mean(key, [*type(block).model_fields, *known])
            yield Finding(problem, fix if under or "?" in fix else f"{fix} Settings of your own go under `study:`.")


def _team(study: Study, plugins: Plugins, core: Sequence[Tool], given: Graph | None) -> Team:
    config = study.config
    graph: Graph = given or plugins.get("graph", config.graph, "config.yaml: graph is")
    features = [*plugins.declared("feature"), *(f for f in graph.features if not isinstance(f, str))]
    settings = [key for feature in features if feature.config for key in feature.config.model_fields]
    switches = [*map(name_of, features), *map(name_of, graph.features)]
    if unknown := [*_unknown_keys(config, "", settings), *_unknown_keys(config.runtime, "runtime.", switches)]:
        raise StudyError(*unknown, *plugins.broken)
    given_switches = read_config(dict[str, bool], config.runtime.extra, ["runtime"])
    team = assemble(graph, given_switches, config.gates, plugins, core, lambda it: not it.applies or it.applies(study))
    for feature in team.features:
        if feature.config:
            study.settings(feature.config)
        if feature.check:
            feature.check(study)
    return team


def _optimisers(study: Study, team: Team, plugins: Plugins) -> dict[str, OptimiserFactory]:
    named = {feature.optimiser(study): feature.key for feature in team.features if feature.optimiser}
    return {name: plugins.get("optimiser", name, f"config.yaml: {key} is to use") for name, key in named.items()}


def _evaluator(study: Study, plugins: Plugins) -> tuple[Evaluator | None, Any]:
    block, kinds = study.config.evaluator, plugins.names("evaluator")
    if unknown := list(_unknown_keys(block, "evaluator.", kinds)):
        raise StudyError(*unknown, *plugins.broken)
    named = block.kinds
    # These describe a function of the user's, whose line must have been lost.
    if not named and not (block.extra or block.output_names or block.python or block.files or block.revision):
        return None, None
    if len(named) != 1:
        problem = f"config.yaml: evaluator names {' and '.join(named) or 'no kind of evaluator'}."
        fix = f"Give it one of these keys: {', '.join(kinds)}. Or remove the block, to have agents write the evaluator."
        raise StudyError(Finding(problem, fix))
    evaluator: Evaluator = plugins.get("evaluator", named[0], "config.yaml: evaluator has")
    return evaluator, read_config(evaluator.config, block.extra[named[0]], ["evaluator", named[0]])


def _executor(study: Study, plugins: Plugins) -> tuple[Executor, Any]:
    ((name, value),) = (study.config.executor or {"local": {}}).items()
    executor: Executor = plugins.get("executor", name, "config.yaml: executor is")
    return executor, read_config(executor.config, value or {}, ["executor", name])


def _seat(member: Member, study: Study, find_backend: Callable[[str], Backend]) -> Seat:
    config = study.config
    node = config.nodes.get(member.name, Node())
    backend = find_backend(node.backend or config.backend)
    inherited = config if backend.name == config.backend else Node()
    model = (node.model or inherited.model if backend.takes_model else None) or backend.default_model
    if not model:
        problem = f'config.yaml: backend "{backend.name}" has no default model.'
        raise StudyError(Finding(problem, "Name one with `model:` or --model."))
    schemas = tuple(signature.schema for signature in member.tools.values())
    base_url = node.base_url or inherited.base_url
    return Seat(member.name, member.position, member.prompt, schemas, backend.name, model, base_url)
