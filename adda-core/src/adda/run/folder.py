"""A run's folder: its name, its lock and the copy of its inputs."""

import fcntl
import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from adda.api.errors import Finding, StudyError
from adda.record.chain import RECORD
from adda.study.study import RUNS

_LOCK = ".lock"


def new_run_dir(study_dir: Path) -> Path:
    try:
        (study_dir / RUNS).mkdir(exist_ok=True)
        while True:
            now = datetime.now(UTC)
            path = study_dir / RUNS / f"{now:%Y%m%dT%H%M%S}.{now.microsecond // 1000:03}Z"
            with suppress(FileExistsError):
                path.mkdir()
                break
    except OSError as error:
        problem = f"{study_dir / RUNS} cannot be written: {error.strerror}."
        raise StudyError(Finding(problem, "Copy the study to a place where you can write.")) from None
    for inner in ("inputs", "work", "evals", "debug/transcripts", "debug/code"):
        (path / inner).mkdir(parents=True)
    return path


def find_run(path: str | Path) -> Path:
    """The run at this path or, for a study, its newest."""
    folder = Path(path).expanduser().resolve()
    if (folder / RECORD).is_file():
        return folder
    if records := [record for record in sorted(folder.glob(f"{RUNS}/*/{RECORD}")) if record.stat().st_size]:
        return records[-1].parent
    fix = "Give a study that has been run, or one of the folders under its runs/."
    raise StudyError(Finding(f"{folder} {'holds no run' if folder.is_dir() else 'is not a folder'}.", fix))


@contextmanager
def holding_lock(run_dir: Path) -> Iterator[None]:
    """The system lets go of it however the host ends."""
    with (run_dir / _LOCK).open("a") as file:
        # A reader that asks whether the run is live holds the lock for an instant.
        for _ in range(20):
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(0.05)
        else:
            raise StudyError(Finding(f"{run_dir} is still running.", "Let it finish, or end it with `adda stop`."))
        file.truncate(0)
        print(platform.node(), os.getpid(), file=file, flush=True)
        yield


def host_is_gone(run_dir: Path) -> bool:
    """False for a bare copy of a record, which says nothing of its host."""
    try:
        with (run_dir / _LOCK).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
