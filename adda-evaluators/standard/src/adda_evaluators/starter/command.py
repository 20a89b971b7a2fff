"""The command."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from adda.formatting import printable


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write the study.")],
    table: Annotated[Path | None, Option("--from", help="A CSV or xlsx file, or an f3dasm folder, to search.")] = None,
    output: Annotated[list[str] | None, Option(help="A column of results. The first is the objective.")] = None,
    direction: Annotated[Literal["min", "max"], Option(help="Which way the objective is better.")] = "min",
) -> None:
    """Write a study that runs as it is: a small example, or a search of your table."""
    from adda_evaluators.starter.studies import write_starter, write_table_study

    if table:
        goal = printable(write_table_study(folder, table, output or (), direction))
        advice = f"Its goal: {goal}. If that is not yours, edit config.yaml, or use --output and --direction."
    else:
        write_starter(folder)
        advice = "Then put your own problem in its PROBLEM_STATEMENT.md, config.yaml and workspace/evaluator.py."
    print(f"Wrote a study in {folder}. Run it with:\n  adda run {shlex.quote(str(folder))}\n{advice}")
