"""The hooks. A plugin is a module, named in the entry-point group "adda", that implements any of them."""

from collections.abc import Sequence

import pluggy

from adda.api.backend import Backend
from adda.api.declarations import Command, Feature, Gate, Graph
from adda.api.evaluator import Evaluator
from adda.api.executor import Executor
from adda.api.formats import Exporter, Reader
from adda.api.optimiser import OptimiserFactory
from adda.api.panels import Panel

hookspec = pluggy.HookspecMarker("adda")
hookimpl = pluggy.HookimplMarker("adda")


@hookspec
def adda_backends() -> Sequence[Backend]:
    """What can play agents. A study picks one with `backend:`."""
    return ()


@hookspec
def adda_evaluators() -> Sequence[Evaluator]:
    """Kinds of evaluator. A study picks one with a key under `evaluator:`."""
    return ()


@hookspec
def adda_executors() -> Sequence[Executor]:
    """Where the user's evaluator runs. A study picks one with a key under `executor:`."""
    return ()


@hookspec
def adda_optimisers() -> Sequence[OptimiserFactory]:
    """What can choose a search's designs. A feature that searches lets the study pick one."""
    return ()


@hookspec
def adda_graphs() -> Sequence[Graph]:
    """Teams of agents. A study picks one with `graph:`."""
    return ()


@hookspec
def adda_gates() -> Sequence[Gate]:
    """Checks. One joins a run when the graph or the study's `gates:` names it."""
    return ()


@hookspec
def adda_features() -> Sequence[Feature]:
    """Switches. One joins a run when the graph lists it or `runtime:` turns it on."""
    return ()


@hookspec
def adda_commands() -> Sequence[Command]:
    """Subcommands of `adda`."""
    return ()


@hookspec
def adda_panels() -> Sequence[Panel]:
    """Tabs of `adda view`. They only read a run's record."""
    return ()


@hookspec
def adda_readers() -> Sequence[Reader]:
    """Kinds of file that `prior` may list."""
    return ()


@hookspec
def adda_exporters() -> Sequence[Exporter]:
    """Methods that give a loaded run in another library's form."""
    return ()


KINDS: dict[str, type] = {
    "backend": Backend,
    "evaluator": Evaluator,
    "executor": Executor,
    "optimiser": OptimiserFactory,
    "graph": Graph,
    "gate": Gate,
    "feature": Feature,
    "command": Command,
    "panel": Panel,
    "reader": Reader,
    "exporter": Exporter,
}
