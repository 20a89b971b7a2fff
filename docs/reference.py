"""Writes config.md and cli.md from the code. `make docs` runs it, and a test checks that they are current."""

import re
from pathlib import Path
from typing import get_args

import typer
from pydantic import BaseModel

from adda.cli.app import every_command
from adda.commands import installed
from adda.study.config import Config

HERE = Path(__file__).parent
CONFIG = """\
# Config reference

Every key of `config.yaml`. All are optional, and an unknown one refuses the run. `--set KEY=VALUE` or an argument of
`AgenticRun` wins over the file. The environment sets none of them. A time is written as `3600`, `01:00:00` or `45m`.
"""
FEATURES = """\
## Features

Each is a switch under `runtime:`. Off means gone: its tools, their arguments, its prompt text and its files. A feature
takes its default in the graphs that list it, and joins any other when set to `true`. A pervasive feature's idea also
runs through prompts that it does not own, so switching it off is only a partial ablation.

| key | default | what it adds | requires |
|---|---|---|---|"""


def models_in(kind):
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        yield kind
    for part in get_args(kind):
        yield from models_in(part)


def rows(model, prefix=""):
    for name, field in model.model_fields.items():
        default = field.get_default(call_default_factory=True)
        shown = "required" if field.is_required() else ""
        if isinstance(default, str | int | float):
            shown = f"`{str(default).lower() if isinstance(default, bool) else default}`"
        yield f"| `{prefix}{name}` | {shown} | {field.description or ''} |"
        step = {"dict": ".NAME", "tuple": "[]"}.get((re.findall("dict|tuple", str(field.annotation)) or [""])[0], "")
        for inner in models_in(field.annotation):
            yield from rows(inner, f"{prefix}{name}{step}.")


def table(lines):
    return "\n".join(["| key | default | meaning |", "|---|---|---|", *lines])


def config():
    parts = [CONFIG, table(rows(Config))]
    for block in ("evaluator", "executor"):
        kinds = []
        for kind in installed(block):
            kinds.append(f"| `{kind.name}` |  | {' '.join(kind.__doc__.split())} |")
            kinds += [row for model in models_in(kind.config) for row in rows(model, f"{kind.name}.")]
        parts += [f"\n## Kinds of {block}\n\nOne of these keys goes under `{block}:`.\n", table(kinds)]
    parts.append(f"\n{FEATURES}")
    for feature in installed("feature"):
        needs = ", ".join(f"`{key}`" for key in feature.requires)
        purpose = feature.purpose + " Pervasive." * feature.pervasive
        parts.append(f"| `{feature.key}` | `{str(feature.default).lower()}` | {purpose} | {needs} |")
    if settings := [row for feature in installed("feature") if feature.config for row in rows(feature.config)]:
        parts += ["\n## Keys that features add\n", table(dict.fromkeys(settings))]
    return "\n".join(parts) + "\n"


def pages_of(command, name, parent=None):
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=110)
    if parent:
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for word, inner in getattr(command, "commands", {}).items():
        yield from () if inner.hidden else pages_of(inner, word, context)


def cli():
    return "\n".join(["# Command reference\n", *pages_of(typer.main.get_command(every_command()), "adda")])


PAGES = {"config.md": config, "cli.md": cli}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (HERE / name).write_text(page())
