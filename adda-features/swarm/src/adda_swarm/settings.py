"""The `swarm:` block of a study's config.yaml, which a task file is turned into."""

import math
from graphlib import CycleError, TopologicalSorter

from pydantic import BaseModel, ConfigDict, Field

from adda import Context, Finding, Study, StudyError
from adda.commands import read_settings
from adda.formatting import did_you_mean
from adda_swarm.config import AgentConfig, CoordinationConfig, LabsConfig, RunStopConfig, WorkItem


class Swarm(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    agents: AgentConfig = Field(default_factory=AgentConfig, description="As in a task file.")
    coordination: CoordinationConfig = Field(default_factory=CoordinationConfig, description="As in a task file.")
    labs: LabsConfig = Field(default_factory=LabsConfig, description="As in a task file.")
    stop: RunStopConfig = Field(default_factory=RunStopConfig, description="As a task file's `run.stop`.")
    verbose: bool = Field(False, description="Print a line for each attempt.")

    @property
    def workers(self) -> list[str]:
        return [f"agent-{number + 1}" for number in range(self.agents.count)]

    @property
    def mode(self) -> str:
        """flat, advisory or managed."""
        coordination = self.coordination
        if coordination.enabled and coordination.mode != "auto":
            return coordination.mode
        return "managed" if coordination.enabled and self.agents.count >= coordination.coordinator_threshold else "flat"

    @property
    def teams(self) -> dict[str, list[str]]:
        """Each coordinator's workers, who begin in as few labs as can be."""
        size = self.coordination.workers_per_coordinator
        by_lab = sorted(self.workers, key=self.first_lab)
        count = 0 if self.mode == "flat" else math.ceil(len(by_lab) / size)
        return {f"coordinator-{number + 1}": by_lab[number * size :][:size] for number in range(count)}

    def first_lab(self, agent: str) -> int:
        return (int(agent.rpartition("-")[2]) - 1) % self.labs.count + 1


class Settings(BaseModel):
    model_config = ConfigDict(defer_build=True)

    swarm: Swarm = Field(default_factory=Swarm, description="For `graph: swarm`.")


def swarm_of(study: Study) -> Swarm:
    return study.settings(Settings).swarm


def most_attempts(ctx: Context) -> int | None:
    limits = swarm_of(ctx.study).stop.max_real_attempts, ctx.record.budget.total
    return min((limit for limit in limits if limit is not None), default=None)


def seeded_work(study: Study) -> list[WorkItem]:
    """Raises `StudyError` if the items could never all start."""
    seed = swarm_of(study).coordination.seed
    items = (read_settings(list[WorkItem], study.path(seed)) if seed else []) if isinstance(seed, str) else seed
    after = {item.id: item.after for item in items}
    if len(after) < len(items):
        raise StudyError(Finding("coordination.seed uses an id twice.", "Give each item its own."))
    for name in (name for names in after.values() for name in names if name not in after):
        raise StudyError(Finding(f'coordination.seed waits for "{name}", which is no item.', did_you_mean(name, after)))
    try:
        TopologicalSorter(after).prepare()
    except CycleError as error:
        raise StudyError(
            Finding(f"coordination.seed has a cycle: {' -> '.join(error.args[1])}.", "Break it.")
        ) from None
    return items


def check(study: Study) -> None:
    swarm = swarm_of(study)
    if not study.config.objective or not study.config.evaluator.kinds:
        raise StudyError(Finding("The swarm needs an objective and an evaluator.", "Add them to config.yaml."))
    if swarm.labs.count > swarm.agents.count:
        raise StudyError(Finding("labs.count is more than agents.count.", "Give each lab at least one agent."))
    if "grader" in study.config.evaluator.kinds and study.config.executor.keys() - {"local"}:
        raise StudyError(Finding("A grader's candidates can be confined only on this machine.", "Remove executor."))
    seeded_work(study)
