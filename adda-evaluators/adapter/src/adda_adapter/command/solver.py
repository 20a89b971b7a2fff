"""Fills in the templates and runs the solver."""

from __future__ import annotations

import inspect
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from adda_adapter.command.results import read_outputs
from adda_adapter.core import InfrastructureError

PLACEHOLDER = re.compile(r"\{\{ *([^\W\d]\w*) *(?::([^{}]*?))? *\}\}")
STDOUT = "stdout"
TEMPORARY_FAILURE = 75


class SolverFailed(Exception):
    pass


def read_template(path: Path) -> str:
    """Whatever its encoding and line ends, the solver gets the same bytes around the values."""
    return path.read_bytes().decode("utf-8-sig", "surrogateescape")


def load_command(settings: dict[str, Any]) -> Callable[..., dict[str, Any]]:
    templates = {Path(path): read_template(Path(path)) for path in settings["templates"]}

    def evaluate(**design: Any) -> dict[str, Any]:
        if not settings["labels"] and any(isinstance(value, str) for value in design.values()):
            raise SolverFailed("a label may go into a solver's input only if design_space lists it")

        def filled(text: str) -> str:
            return PLACEHOLDER.sub(lambda found: format(design[found[1]], found[2] or ""), text)

        # Agents may read an evaluation's own folder, and must not see the input files.
        folder = Path(tempfile.mkdtemp(prefix=f"{Path.cwd().name}-", dir=settings["scratch"]))
        for path, text in templates.items():
            (folder / path.name).write_bytes(filled(text).encode(errors="surrogateescape"))
            shutil.copymode(path, folder / path.name)
        for path in map(Path, settings["copies"]):
            (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / path.name)
        given = set(os.listdir(folder))
        try:
            outputs = _solve(list(map(filled, settings["run"])), folder, settings["result"], settings["outputs"])
        finally:
            for name in set(os.listdir(folder)) - given:
                shutil.move(str(folder / name), name)
        shutil.rmtree(folder, ignore_errors=True)
        return outputs

    named = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in settings["inputs"]]
    evaluate.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    return evaluate


def _solve(command: list[str], folder: Path, result: str, names: list[str]) -> dict[str, Any]:
    try:
        with open(folder / STDOUT if result == STDOUT else os.dup(1), "wb") as out:
            code = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=out).returncode
    except OSError as error:
        raise InfrastructureError(f"{command[0]} could not be started: {error.strerror}") from None
    if code:
        kind = InfrastructureError if code == TEMPORARY_FAILURE else SolverFailed
        raise kind(f"{Path(command[0]).name} exited with code {code}; see this evaluation's output.log")
    if not (folder / result).is_file():
        raise SolverFailed(f"{Path(command[0]).name} wrote no {result}; see this evaluation's output.log")
    return read_outputs((folder / result).read_text("utf-8-sig", "replace"), names, result)
