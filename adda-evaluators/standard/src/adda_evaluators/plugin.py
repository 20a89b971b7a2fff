"""The entry point."""

from collections.abc import Iterable
from pathlib import Path

from adda import Command, Evaluator, Feature, hookimpl
from adda.evaluators import Columns, Reader
from adda.problem import Design, Outputs
from adda_evaluators.agent_written import AGENT_EVALUATORS
from adda_evaluators.entrypoint import Entrypoint
from adda_evaluators.honor import HONOR_SYSTEM
from adda_evaluators.starter.command import init
from adda_evaluators.tables.lookup import TableLookup


@hookimpl
def adda_evaluators() -> list[Evaluator]:
    return [Entrypoint(), TableLookup()]


def _read_table(path: Path, columns: Columns) -> Iterable[tuple[Design, Outputs]]:
    from adda_evaluators.tables.table import read_table

    inputs, outputs = columns.inputs, columns.outputs
    return read_table(path, inputs, outputs, optional=columns.optional, space=columns.space, numeric=outputs)


@hookimpl
def adda_readers() -> list[Reader]:
    return [Reader("table", _read_table, "CSV and xlsx files, and f3dasm project folders.")]


@hookimpl
def adda_commands() -> list[Command]:
    return [Command("init", init)]


@hookimpl
def adda_features() -> list[Feature]:
    return [AGENT_EVALUATORS, HONOR_SYSTEM]
