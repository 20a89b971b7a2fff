"""Fills in the templates and runs the solver."""

from __future__ import annotations

import contextlib
import inspect
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from adda_adapter.command.results import read_by_pattern, read_outputs
from adda_adapter.core import InfrastructureError

PLACEHOLDER = re.compile(r"\{\{ *([^\W\d]\w*) *(?::([^{}]*?))? *\}\}")
STDOUT = "stdout"
TEMPORARY_FAILURE = 75
# A disk that cannot take this much is full. It is more than a file system keeps in a partly used block.
_PROBE_BYTES = 65_536


class SolverFailed(Exception):
    pass


def read_template(path: Path) -> str:
    """Whatever its encoding and line ends, the solver gets the same bytes around the values."""
    return path.read_bytes().decode("utf-8-sig", "surrogateescape")


def load_command(settings: dict[str, Any]) -> Callable[..., dict[str, Any]]:
    templates = {Path(path): read_template(Path(path)) for path in settings["templates"]}
    copies, home = list(map(Path, settings["copies"])), Path(settings["filled"])

    def evaluate(**design: Any) -> dict[str, Any]:
        if not settings["labels"] and any(isinstance(value, str) for value in design.values()):
            raise SolverFailed("a label may go into a solver's input only if design_space lists it")

        def filled(text: str) -> str:
            return PLACEHOLDER.sub(lambda found: format(design[found[1]], found[2] or ""), text)

        inputs = {path: filled(text).encode(errors="surrogateescape") for path, text in templates.items()}
        command = list(map(filled, settings["run"]))
        with _working_folder(home, inputs, copies) as folder:
            return _solve(command, folder, settings)

    named = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in settings["inputs"]]
    evaluate.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    return evaluate


@contextlib.contextmanager
def _working_folder(home: Path, inputs: dict[Path, bytes], copies: list[Path]) -> Iterator[Path]:
    """A fresh folder in `home` with the solver's files, since agents may read the evaluation's own, RUN/evals/ID.

    Afterwards what the solver wrote is in the evaluation's folder, and the filled templates are in `home`/RUN/ID.
    """
    own = Path.cwd()
    given = {path.name for path in (*inputs, *copies)}
    with _as_infrastructure("the solver's folder could not be made"):
        working = tempfile.TemporaryDirectory(prefix=f".{own.name}-", dir=home)
    folder = Path(working.name)
    # A solver that ignores SIGTERM is killed along with this process, so the copies cannot wait for its end.
    with _holding_sigterm(at_once=lambda: _remove([folder / path.name for path in copies])), working:
        with _as_infrastructure("the solver's input files could not be written"):
            _write(inputs, home / own.parent.parent.name / own.name)
            _write(inputs, folder)
            for path in copies:
                (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / path.name)
        try:
            yield folder
        finally:
            # Also after a success, since a result that was cut short may still look like a number.
            with _as_infrastructure("the disk that the solver writes to is full or broken"):
                with tempfile.TemporaryFile(dir=folder) as probe:
                    probe.write(os.urandom(_PROBE_BYTES))
                # Compiled Python would give the evaluator's code away.
                for name in set(os.listdir(folder)) - given - {"__pycache__"}:
                    shutil.move(str(folder / name), own / name)


def _write(inputs: dict[Path, bytes], folder: Path) -> None:
    for template, content in inputs.items():
        folder.mkdir(parents=True, exist_ok=True)
        (target := folder / template.name).unlink(missing_ok=True)
        target.write_bytes(content)
        shutil.copymode(template, target)


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            (shutil.rmtree if path.is_dir() else os.unlink)(path)


@contextlib.contextmanager
def _as_infrastructure(problem: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InfrastructureError(f"{problem}: {error.strerror or error}") from None


@contextlib.contextmanager
def _holding_sigterm(at_once: Callable[[], None]) -> Iterator[None]:
    """Puts SIGTERM off until the block has tidied up. A timeout or a stop sends it to the solver too."""
    held = []

    def hold(number: int, _: object) -> None:
        held.append(number)
        at_once()

    previous = signal.signal(signal.SIGTERM, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
        if held:
            signal.raise_signal(signal.SIGTERM)
            raise InfrastructureError("the solver was stopped")


def _solve(command: list[str], folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    program, patterns = Path(command[0]).name, settings["patterns"]
    plain = [name for name in settings["outputs"] if name not in patterns]
    files = sorted({rule["file"] for rule in patterns.values()} | ({settings["result"]} if plain else set()))
    with _as_infrastructure(f"{command[0]} could not be started"):  # noqa: SIM117
        with open(folder / STDOUT if STDOUT in files else os.dup(1), "wb") as out:
            code = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=out).returncode
    if code:
        kind = InfrastructureError if code == TEMPORARY_FAILURE else SolverFailed
        raise kind(f"{program} exited with code {code}; see this evaluation's output.log")
    for name in files:
        if not (folder / name).is_file():
            raise SolverFailed(f"{program} wrote no {name}; see this evaluation's output.log")
    outputs = read_outputs(folder / settings["result"], plain) if plain else {}
    return {**outputs, **{name: read_by_pattern(folder / rule["file"], name, rule) for name, rule in patterns.items()}}
