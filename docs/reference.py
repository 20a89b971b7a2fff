"""Writes the reference pages from the code. `make docs` runs it, and a test checks that they are current."""

import dataclasses
import importlib
import inspect
import re
from pathlib import Path
from typing import get_args

import typer
from pydantic import BaseModel

from adda.cli.app import every_command
from adda.commands import installed
from adda.events import Event, EventData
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
        purpose = " ".join([feature.purpose, *feature.behaviours, *(["Pervasive."] if feature.pervasive else [])])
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


EVENTS = """\
# Event reference

Every kind of event in `record.jsonl`, with the class that types its `data`. [Architecture](architecture.md#the-record)
has the format. A field with a `?` may be absent.
"""


def fields_of(kind):
    for field in dataclasses.fields(kind):
        optional = (field.default, field.default_factory) != (dataclasses.MISSING,) * 2
        yield f"`{field.name}{'?' if optional else ''}`"


def events():
    parts = [EVENTS]
    for name in ("adda.events", "adda_science.events", "adda_swarm.events"):
        parts += [f"## {name}\n", "| kind | class | fields | meaning |", "|---|---|---|---|"]
        for kind in vars(importlib.import_module(name)).values():
            if isinstance(kind, type) and issubclass(kind, EventData) and kind is not EventData:
                meaning = " ".join(kind.__doc__.split())
                parts.append(f"| `{kind.kind}` | `{kind.__name__}` | {', '.join(fields_of(kind))} | {meaning} |")
        parts.append("")
    return "\n".join(parts)


API = """\
# API reference

Every public name. A name that is not here is internal, and may change. [Writing a plugin](plugins.md) shows how.
"""
AUDIENCES = ("problem", "results", "features", "backends", "evaluators", "executors", "optimisers", "commands")
MODULES = ("adda", *(f"adda.{name}" for name in (*AUDIENCES, "formatting", "system", "testing")))
# Python has nowhere to keep the docstring of an alias.
ALIASES = {
    "Design": "A mapping from each input's name to its value.",
    "Launch": "An async function that starts a command in a folder, and gives a `Channel` to it.",
    "MARGIN": "How many standard deviations inside a noisy limit an optimiser should aim.",
    "Name": "For a pydantic field or a tool's argument: the name of an input or an output.",
    "Outputs": "A mapping from each output's name to its value.",
    "Scalar": "For a pydantic field or a tool's argument: a finite number or a label.",
    "Text": "For a tool's argument: text that must say something.",
    "Value": "A float, an int or a label.",
    "Where": "For a tool's argument: a filter that gives columns a `Bound` or a value.",
    "hookimpl": "The decorator that marks a function as a hook.",
}


def parameters_of(function):
    """Names and plain defaults. The types are in the source, where an editor shows them."""
    if inspect.isclass(function) and issubclass(function, BaseModel):
        return f"(*, {', '.join(function.model_fields)})"
    shown, starred = [], False
    for each in inspect.signature(function).parameters.values():
        if each.kind is each.KEYWORD_ONLY and not starred:
            shown.append("*")
        starred |= each.kind in (each.KEYWORD_ONLY, each.VAR_POSITIONAL)
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        plain = isinstance(each.default, str | int | float | tuple | None)
        default = "" if each.default is each.empty else f"={each.default!r}" if plain else "=..."
        shown += [] if each.name in ("self", "cls") else [f"{stars}{each.name}{default}"]
    return f"({', '.join(shown)})"


def members_of(kind):
    for name, member in dict(vars(kind)).items():
        function = getattr(member, "fget", None) or getattr(member, "func", None) or getattr(member, "__func__", member)
        if inspect.isfunction(function) and function.__doc__ and not name.startswith("_"):
            call = parameters_of(function) if inspect.isroutine(member) and not hasattr(member, "func") else ""
            waited = "await " if inspect.iscoroutinefunction(function) else ""
            yield f"- `{waited}{name}{call}`: {' '.join(function.__doc__.split())}"


def entry(name, thing):
    if name in ALIASES:
        return f"### {name}\n\n{ALIASES[name]}\n"
    # A dataclass with no docstring is given its signature as one.
    assert not (thing.__doc__ or f"{name}(").startswith(f"{name}("), f"{name} has no docstring"
    is_class = inspect.isclass(thing)
    built = (
        not is_class or issubclass(thing, BaseModel) or ("__init__" in vars(thing) and not inspect.isabstract(thing))
    )
    call = f"`{name}{parameters_of(thing)}`\n\n" if built and not getattr(thing, "_is_protocol", False) else ""
    members = "\n".join(members_of(thing)) if is_class else ""
    return f"### {name}\n\n{call}{inspect.cleandoc(thing.__doc__)}\n" + (f"\n{members}\n" if members else "")


def api():
    parts, listed = [API], set()
    for module in map(importlib.import_module, MODULES):
        parts.append(f"## {module.__name__}\n\n{module.__doc__.splitlines()[0]}\n")
        if again := [name for name in module.__all__ if name in listed]:
            parts.append(f"It also has {', '.join(f'`{name}`' for name in again)}, as above.\n")
        parts += [entry(name, getattr(module, name)) for name in sorted(module.__all__) if name not in listed]
        listed |= {*module.__all__}
    parts.append("## adda.events\n\nThe record's events. The [event reference](events.md) has a class for each kind.\n")
    text = "\n".join([*parts, entry("Event", Event), entry("EventData", EventData)])
    # Outside code, Markdown would take <name> for HTML.
    return re.sub(r"`[^`]*`|<", lambda found: "&lt;" if found[0] == "<" else found[0], text)


PAGES = {"config.md": config, "cli.md": cli, "events.md": events, "api.md": api}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (HERE / name).write_text(page())
