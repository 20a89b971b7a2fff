"""The entry point."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from adda import Command, Feature, Section, hookimpl
from adda.formatting import as_csv
from adda.optimisers import Optimiser, OptimiserFactory, Setup
from adda_search.settings import OUR_OPTIMISER, Settings, optimiser_of
from adda_search.tool import Search

_FOR_HOLDERS = """\
To optimise, call Search rather than choosing designs yourself or writing an optimiser: it needs far fewer
evaluations, and it uses every one that is already on the record. Give it all that your task allows in one call.
To try to beat the best design, set explore true."""
_FOR_THE_LEAD = """\
The implementer has an optimiser, Search, which does its own sampling, reads tables and can explore. Ask for a search,
not for a method or for hand-picked designs."""


@hookimpl
def adda_features() -> list[Feature]:
    advice = [Section("search", _FOR_HOLDERS, to=Search.to), Section("search", _FOR_THE_LEAD, to=["strategizer"])]
    playbook = Section("doe_playbook", Path(__file__).with_name("playbook.md").read_text("utf-8"), to=Search.to)
    return [
        Feature(
            "search",
            purpose="The Search tool.",
            tools=[Search],
            sections=advice,
            config=Settings,
            optimiser=optimiser_of,
        ),
        Feature("doe_playbook", purpose="Advice on method for the implementer.", sections=[playbook]),
    ]


def _create(setup: Setup) -> Optimiser:
    from adda_search.engine.optimiser import BayesianOptimiser

    return BayesianOptimiser(setup)


@hookimpl
def adda_optimisers() -> list[OptimiserFactory]:
    return [OptimiserFactory(OUR_OPTIMISER, _create, "Gaussian processes with trust regions. It is the default.")]


def suggest(
    study: Annotated[Path, Argument(help="A study whose `prior` or lookup pool is your table of experiments.")],
    count: Annotated[int, Option("-n", min=1, max=500, help="How many designs.")] = 8,
) -> None:
    """Print the next designs to try, as CSV, from a table of past experiments."""
    from adda_search.suggest import suggestions

    rows, notes = suggestions(study, count)
    sys.stdout.buffer.write(as_csv([*rows[0]] if rows else [], [[*row.values()] for row in rows]).encode())
    print(*notes, sep="\n", file=sys.stderr)


@hookimpl
def adda_commands() -> list[Command]:
    return [Command("suggest", suggest)]
