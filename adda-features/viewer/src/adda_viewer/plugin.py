"""The entry point, and the command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from adda import Command, hookimpl


def view(
    path: Annotated[Path, Argument(help="A run, or a study for all its runs.")],
    port: Annotated[
        int | None, Option(min=0, max=65535, help="By default 8765, or any free port if that is taken.")
    ] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write the page as one file, and serve nothing.")] = None,
) -> None:
    """Show a run in the browser, live or as one file."""
    from adda_viewer.runs import StudyRuns

    if html:
        from adda_viewer.snapshot import write_snapshot

        print(write_snapshot(StudyRuns(path), html))
    else:
        from adda_viewer.server import serve

        serve(StudyRuns(path), port)


@hookimpl
def adda_commands() -> list[Command]:
    return [Command("view", view)]
