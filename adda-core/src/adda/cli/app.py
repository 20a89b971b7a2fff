"""`adda`: core's commands, and those of plugins."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import typer

from adda.cli import commands
from adda.errors import StudyError

REFUSED = 2
_OWN = (
    *(commands.run, commands.doctor, commands.status),
    *(commands.stop, commands.verify, commands.export, commands.plugins),
)
_NAMES = {command.__name__: command for command in _OWN}


def new_app(purpose: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=purpose, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )


def call(app: typer.Typer, words: Sequence[str], name: str) -> None:
    try:
        app(words, prog_name=name)
    except StudyError as error:
        _refuse(error)


def _refuse(error: StudyError) -> NoReturn:
    from adda.terminal.findings import print_findings

    print_findings(error.findings)
    sys.exit(REFUSED)


def main(arguments: Sequence[str] | None = None, default: str | None = None) -> None:
    """`default` is the command that is meant when the first word is none."""
    # Imports and records make many objects and little garbage, so the default collects too often.
    gc.set_threshold(100_000)
    words = list(sys.argv[1:] if arguments is None else arguments)
    first = words[0] if words else ""
    app = _own_commands() if first in _NAMES else every_command(first)
    known = [each.name for each in app.registered_commands] + [each.name for each in app.registered_groups]
    if first not in ("", "--help", *known):
        if not (default and os.path.exists(first)):
            _offer(words)
        words[:0] = [default] if default else []
    call(app, words, "adda")


def _offer(words: list[str]) -> None:
    from adda.plan.plugins import installed

    for command in installed("command"):
        if command.name == "*":
            command.function(words[0], words[1:])


def _own_commands() -> typer.Typer:
    app = new_app("LLM agents carry out a design study. Start with `adda init DIR`, then `adda run DIR`.")
    for name, command in _NAMES.items():
        app.command(name)(command)
    return app


def every_command(wanted: str = "") -> typer.Typer:
    """A plugin's faulty command is left out, unless it is the one that is `wanted`."""
    from adda.plan.plugins import load_plugins

    app, plugins = _own_commands(), load_plugins()
    groups = {"": app}
    for name in (name for name in plugins.names("command") if name not in (*_NAMES, "*")):
        try:
            command, (group, _, verb) = plugins.get("command", name, "The command is"), name.rpartition(" ")
            if isinstance(command.function, str):
                app.add_typer(groups.setdefault(name, new_app(command.function)), name=name)
            elif group in groups:
                groups[group].command(verb, hidden=command.hidden)(command.function)
        except StudyError as error:
            if name == wanted:
                _refuse(error)
    return app
