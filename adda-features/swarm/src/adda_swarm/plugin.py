"""The entry point."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from adda import Command, Evaluator, Feature, Graph, Panel, hookimpl
from adda_swarm.evaluator import Grader
from adda_swarm.graph import FEATURES, swarm_graph
from adda_swarm.panels import PANELS


def launch(
    task: Annotated[Path, Option("--config", "-c", help="The task file.")],
    overrides: Annotated[list[str] | None, Argument(metavar="KEY=VALUE...", help="Such as agents.count=4.")] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the task's newest run.")] = False,
) -> None:
    """Run a swarm of agents that improve code against a grader. It exits as `adda run` does."""
    from adda_swarm import launch

    raise Exit(launch.launch(task, overrides or [], resume))


@hookimpl
def adda_graphs() -> list[Graph]:
    return [swarm_graph()]


@hookimpl
def adda_features() -> list[Feature]:
    return FEATURES


@hookimpl
def adda_evaluators() -> list[Evaluator]:
    return [Grader()]


@hookimpl
def adda_commands() -> list[Command]:
    return [Command("launch", launch)]


@hookimpl
def adda_panels() -> list[Panel]:
    return PANELS
