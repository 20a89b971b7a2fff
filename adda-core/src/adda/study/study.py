"""Reads a study's folder."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from pydantic import BaseModel

from adda.errors import Finding, StudyError
from adda.study.config import Config
from adda.study.schema import read_config
from adda.study.solvable import why_unsolvable
from adda.study.yaml12 import PastLimit, parse_yaml

BRIEF = "PROBLEM_STATEMENT.md"
CONFIG = "config.yaml"
RUNS = "runs"
# A folder with a file of this name holds what a plugin wrote, and none of the user's files.
GENERATED = "WRITTEN_BY_ADDA"
MAX_BRIEF_BYTES = 400_000
MAX_CONFIG_BYTES = 1_000_000
# What a web page's spaces become when its text is copied.
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class Study:
    """A study's folder, its brief and its config."""

    dir: Path
    brief: str
    config: Config
    _settings: dict[type, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def path(self, written: str) -> Path:
        """A path as the user wrote it in the config. Links are not followed."""
        return self.dir / os.path.expanduser(written.replace("\\", "/"))

    def settings(self, model: type[M]) -> M:
        """The top-level config keys that a feature's `config` model declares."""
        if model not in self._settings:
            given = {key: value for key, value in self.config.extra.items() if key in model.model_fields}
            self._settings[model] = read_config(model, given)
        return cast(M, self._settings[model])

    def output_folder(self, name: str) -> Path:
        """A folder in the study for what a plugin writes, which `contents` stays out of. Raises `StudyError`."""
        folder, fix = self.dir / name, "Copy the study to a place where you can write."
        try:
            folder.mkdir(exist_ok=True)
            if not (folder / GENERATED).exists():
                if any(path.name != GENERATED for path in folder.iterdir()):
                    raise StudyError(Finding(f"{folder} holds files of yours, and adda writes there.", "Rename it."))
                (folder / GENERATED).touch()
        except OSError as error:
            raise StudyError(Finding(f"{folder} cannot be written: {error.strerror}.", fix)) from None
        if not os.access(folder, os.W_OK):
            raise StudyError(Finding(f"{folder} cannot be written.", fix))
        return folder

    def contents(self, *, through_links: bool = False) -> Iterator[Path]:
        """The user's files and folders, outside runs, dot-folders, caches, environments and plugins' output.

        With `through_links` it also goes into linked folders, except those that lead back to where it has been.
        """
        for parent, folders, files in os.walk(self.dir, followlinks=through_links):
            here = Path(parent)
            yield from (here / name for name in (*folders, *files))
            folders[:] = [
                name
                for name in folders
                if not name.startswith((".", "__pycache__"))
                and not (name == RUNS and (here == self.dir or (here / BRIEF).exists()))
                and not os.path.exists(here / name / "pyvenv.cfg")
                and not os.path.exists(here / name / GENERATED)
                and not _leads_back(here / name)
            ]


def _leads_back(path: Path) -> bool:
    """Whether this is a link to a folder that holds it, which a walk would never get out of."""
    if not os.path.islink(path):
        return False
    target = os.path.realpath(path)
    return any(Path(os.path.realpath(above)).is_relative_to(target) for above in path.parents)


def load_study(folder: str | Path, overrides: Mapping[str, Any] | None = None, *, stored: bool = False) -> Study:
    """Read a study's folder. `overrides` has dotted keys, and wins over config.yaml.

    `stored` is for a run that exists already, whose problem is accepted even if a new run's would not be.
    """
    path = Path(folder).expanduser().resolve()
    if not path.is_dir():
        fix = f"Give the folder that holds {BRIEF}, or make one with `adda init DIR`."
        raise StudyError(Finding(f"{path} is not a folder.", fix))
    brief = _read_brief(path / BRIEF)
    data = _overridden(_read_config(path / CONFIG), overrides or {})
    config = read_config(Config, _without_blanks(data))
    if not stored and (findings := list(why_unsolvable(config))):
        raise StudyError(*findings)
    return Study(path, brief, config)


def read_settings(kind: type[T], path: Path, overrides: Mapping[str, Any] | None = None) -> T:
    """Any YAML or JSON file as that type, with the same care and the same errors as config.yaml."""
    data = _overridden(_read_yaml(path), overrides or {})
    filled = {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data
    return read_config(kind, filled, source=path.name)


def _overridden(data: Any, overrides: Mapping[str, Any]) -> Any:
    for key, value in overrides.items():
        data = _with(data, key.split("."), value)
    return data


def as_written(folder: Path, keys: Iterable[str]) -> dict[str, Any]:
    """What config.yaml itself gives for these dotted keys."""
    data = _read_config(folder / CONFIG)
    return {key: reduce(_under, key.split("."), data) for key in keys}


def _under(data: Any, key: str) -> Any:
    return data.get(key) if isinstance(data, dict) else None


def _read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise StudyError(Finding(f"{path} cannot be read: {error.strerror}.", "Make it a readable file.")) from None
    if len(content) > limit:
        raise StudyError(Finding(f"{path} is over {limit:,} bytes.", "Move data to files of their own in the study."))
    return content


def _misnamed(path: Path) -> str | None:
    """The file that the user probably meant, such as config.yml or problem_statement.md.txt."""
    for other in sorted(path.parent.iterdir()):
        stem, _, ending = other.name.lower().partition(".")
        if stem == path.stem.lower() and ending.removesuffix(".txt") in (path.suffix[1:], "yml", "txt"):
            return other.name
    return None


def _read_brief(path: Path) -> str:
    write = "Write the objective, the design space and the success criteria in it."
    if not path.exists():
        other = _misnamed(path)
        raise StudyError(Finding(f"{path} is missing.", f"Rename {other} to {BRIEF}." if other else write))
    try:
        text = _read_bytes(path, MAX_BRIEF_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise StudyError(Finding(f"{path} is not UTF-8 text.", "Save it again with the encoding UTF-8."))
    if not text.strip():
        raise StudyError(Finding(f"{path} is empty.", write))
    return "\n".join(text.strip().splitlines())


def _read_config(path: Path) -> dict[str, Any]:
    if not path.exists():
        if other := _misnamed(path):
            raise StudyError(Finding(f"{path.parent} has {other}, which adda does not read.", f"Rename it {CONFIG}."))
        return {}
    if not isinstance(data := _read_yaml(path), dict | None):
        raise StudyError(Finding(f"{CONFIG} holds no keys.", "Write one `key: value` a line, with a space after `:`."))
    return data or {}


def _read_yaml(path: Path) -> Any:
    try:
        return parse_yaml(_read_bytes(path, MAX_CONFIG_BYTES).replace(_NO_BREAK_SPACE, b" "))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        fix = "Write each key once as `key: value`, indent with spaces, and put text with a colon in 'single quotes'."
        if isinstance(error, PastLimit):
            fix = "Keep data in files of its own in the study, and settings alone in this one."
        raise StudyError(Finding(f"{path.name}{line}: {error.problem}.", fix)) from None
    except yaml.YAMLError:
        raise StudyError(Finding(f"{path} is not UTF-8 text.", "Save it again with the encoding UTF-8.")) from None


def _with(data: Any, keys: list[str], value: Any) -> dict[str, Any]:
    old = data if isinstance(data, dict) else {}
    return {**old, keys[0]: _with(old.get(keys[0]), keys[1:], value) if keys[1:] else value}


def _without_blanks(data: dict[str, Any]) -> dict[str, Any]:
    """A block whose lines are all commented out reads as null, and means the default."""
    return {key: value for key, value in data.items() if value is not None or key not in Config.model_fields}
