"""What workers leave: a result, its copy in a journal, a folder and a log. An agent's evaluator may have made any."""

import contextlib
import fcntl
import json
import os
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import TypedDict

from adda.events import EvaluationEnded
from adda.problem import Design
from adda.record.trials import Trial

EVALS = "evals"
WORKERS = ".workers"
# Where workers note the files of the study that they write.
WRITTEN = ".written"
_Name = Annotated[str, Field(pattern="^[^_]")]


@with_config(ConfigDict(extra="forbid", strict=True, allow_inf_nan=False))
class _Succeeded(TypedDict):
    state: Literal["ok"]
    outputs: dict[_Name, int | float | str | None]
    nonfinite: NotRequired[dict[_Name, Literal["nan", "inf", "-inf"]]]
    units: NotRequired[dict[str, str]]
    artifacts: NotRequired[dict[str, str]]
    seconds: float


@with_config(ConfigDict(extra="forbid", strict=True, allow_inf_nan=False))
class _Failed(TypedDict):
    state: Literal["failed", "infrastructure"]
    reason: str
    error: NotRequired[str]
    message: NotRequired[str]
    seconds: NotRequired[float]


_RESULT: TypeAdapter[Any] = TypeAdapter(_Succeeded | _Failed, config=ConfigDict(defer_build=True))


def checked(result: object) -> dict[str, Any]:
    """A worker's result. Raises ValueError for what the worker's own code would never have sent."""
    return dict(_RESULT.validate_python(result))


def end_of(row: Trial, result: dict[str, Any]) -> EvaluationEnded:
    """The event that ends a trial with a worker's result. An outage is no fault of the design's, so it is free."""
    free: dict[str, Any] = {"cost": 0} if result["state"] == "infrastructure" else {}
    return EvaluationEnded(row.id, **result | free)


def interrupted(*, by_the_runs_end: bool) -> dict[str, Any]:
    """The result of a trial that was cut short. That is free unless an agent chose it, since a resume pays anew."""
    if by_the_runs_end:
        return {"state": "interrupted", "reason": "the run ended", "cost": 0}
    return {"state": "interrupted", "reason": "it was stopped"}


def home_of(evals: Path, store: str) -> Path:
    """Where a store's workers keep their journals. An agent's evaluator can write here and nowhere else."""
    return evals / WORKERS / store


def saved_results(evals: Path, rows: Iterable[Trial], patience: float = 0) -> dict[str, dict[str, Any]]:
    """By id, the results that workers saved for these rows. Workers that are still ending get `patience` seconds."""
    wanted, deadline = {row.id: row for row in rows}, time.monotonic() + patience
    found: dict[str, dict[str, Any]] = {}
    for store in {row.store for row in wanted.values()}:
        for path in home_of(evals, store).glob("*.jsonl"):
            found |= saved_in(path, {name: row.inputs for name, row in wanted.items() if row.store == store}, deadline)
    return found


def saved_in(journal: Path, wanted: Mapping[str, Design], deadline: float = 0) -> dict[str, dict[str, Any]]:
    """By id, the results in one worker's journal for these designs."""
    found = {}
    for line in _journal(journal, deadline):
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            name, inputs, result = json.loads(line)
            if name in wanted and wanted[name] == inputs:
                found[name] = checked(result)
    return found


def _journal(path: Path, deadline: float) -> Iterator[bytes]:
    with contextlib.suppress(OSError), _open_plain(path) as file:
        while time.monotonic() < deadline:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                break
            time.sleep(0.02)
        yield from file


def _open_plain(path: Path) -> IO[bytes]:
    """Opens a file without following a link or waiting on a pipe."""
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK))


def last_output(log: IO[bytes]) -> str:
    """The end of a log, as a clause to add to a sentence about a crash."""
    log.seek(max(0, log.seek(0, os.SEEK_END) - 600))
    text = log.read().decode(errors="replace").strip()
    return f"; its last output was: {text}" if text else ""


def last_output_in(folder: str) -> str:
    with contextlib.suppress(OSError), _open_plain(Path(f"{folder}.log")) as log:
        return last_output(log)
    return ""


def tidy(made: str, folder: str) -> None:
    """Move what an evaluation left from where it was `made` to its own `folder`, which stays only if it is needed."""
    log = f"{folder}.log"
    with contextlib.suppress(OSError):
        if made != folder:
            for source, target, is_right in ((made, folder, stat.S_ISDIR), (f"{made}.log", log, stat.S_ISREG)):
                os.rename(source, target)
                if not is_right(os.lstat(target).st_mode):
                    return os.unlink(target)
        if os.stat(log).st_size:
            name = "adda-output.log" if os.path.lexists(f"{folder}/output.log") else "output.log"
            os.rename(log, f"{folder}/{name}")
        else:
            os.unlink(log)
            os.rmdir(folder)
    return None
