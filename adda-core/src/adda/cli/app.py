"""`adda`: core's commands, and those of plugins."""

import sys
from collections.abc import Sequence

import typer

from adda.api.errors import StudyError
from adda.cli import commands

REFUSED = 2
_OWN = (
    *(commands.run, commands.init, commands.doctor, commands.status),
    *(commands.stop, commands.verify, commands.export, commands.plugins),
)


def new_app(purpose: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=purpose, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )


def call(app: typer.Typer, words: Sequence[str], name: str) -> None:
    try:
        app(words, prog_name=name)
    except StudyError as error:
        commands.print_findings(error.findings)
        sys.exit(REFUSED)


def main(arguments: Sequence[str] | None = None, default: str | None = None) -> None:
    """`default` is the command that is meant when the first word is none."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    app = new_app("LLM agents carry out a design study. Start with `adda init DIR`, then `adda run DIR`.")
    names = [command.__name__ for command in _OWN]
    for command in _OWN:
        app.command()(command)
    if not words or words[0] not in names:
        names += _add_plugin_commands(app, names, words[0] if words else "")
    if default and words and words[0] not in names and words[0] != "--help":
        words.insert(0, default)
    call(app, words, "adda")


def _add_plugin_commands(app: typer.Typer, taken: Sequence[str], wanted: str) -> list[str]:
    from adda.plan.plugins import load_plugins

    plugins, added = load_plugins(), []
    for name in set(plugins.names("command")) - set(taken):
        try:
            app.command(name)(plugins.get("command", name, "The command is").function)
            added.append(name)
        except StudyError as error:
            if name == wanted:
                commands.print_findings(error.findings)
                sys.exit(REFUSED)
    return added
