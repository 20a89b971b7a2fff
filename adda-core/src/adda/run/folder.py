"""A run's folder: its name, its lock, and the file that asks it to stop."""

import fcntl
import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from adda.errors import Finding, StudyError
from adda.record.chain import RECORD
from adda.study.study import RUNS

LOCK, STOP = ".lock", ".stop"
_REASON_BYTES = 400


def new_run_dir(runs: Path) -> Path:
    try:
        runs.mkdir(parents=True, exist_ok=True)
        while True:
            now = datetime.now(UTC)
            path = runs / f"{now:%Y%m%dT%H%M%S}.{now.microsecond // 1000:03}Z"
            with suppress(FileExistsError):
                path.mkdir()
                break
    except OSError as error:
        problem = f"{runs} cannot be written: {error.strerror}."
        raise StudyError(Finding(problem, "Copy the study to a place where you can write.")) from None
    return path


def make_subfolders(run_dir: Path) -> None:
    """Also on a resume, since a copy of a run may have lost its empty folders."""
    for inner in ("inputs", "work", "evals", "debug/transcripts", "debug/code"):
        (run_dir / inner).mkdir(parents=True, exist_ok=True)


def _has_begun(record: Path) -> bool:
    with record.open("rb") as file:
        return file.readline().endswith(b"\n")


def find_runs(path: str | Path) -> list[Path]:
    """The run at this path or, oldest first, those of a study or of a series."""
    folder = Path(path).expanduser().resolve()
    if (folder / RECORD).is_file():
        return [folder]
    records = (folder / RUNS if (folder / RUNS).is_dir() else folder).glob(f"*/{RECORD}")
    return [record.parent for record in sorted(records) if _has_begun(record)]


def find_run(path: str | Path) -> Path:
    """The run at this path or, for a study, its newest."""
    if runs := find_runs(folder := Path(path).expanduser().resolve()):
        return runs[-1]
    fix = "Give a study that has been run, or one of the folders under its runs/."
    raise StudyError(Finding(f"{folder} {'holds no run' if folder.is_dir() else 'is not a folder'}.", fix))


def still_running(run_dir: Path) -> Finding:
    return Finding(f"{run_dir} is still running.", "Let it finish, or end it with `adda stop`.")


def host_name(pid: int) -> str:
    return f"{platform.node()} {pid}"


@contextmanager
def holding_lock(run_dir: Path) -> Iterator[None]:
    """The run's lock, which the system lets go of however the host ends."""
    with open(
        run_dir / LOCK, "r+b", buffering=0, opener=lambda path, how: os.open(path, how | os.O_CREAT, 0o666)
    ) as file:
        # A reader that asks whether the run is live holds the lock for an instant.
        for _ in range(20):
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(0.05)
        else:
            raise StudyError(still_running(run_dir))
        (run_dir / STOP).unlink(missing_ok=True)
        file.write(f"{host_name(os.getpid())}\n".encode().ljust(_REASON_BYTES + 100))
        yield


def host_is_gone(run_dir: Path) -> bool:
    try:
        with (run_dir / LOCK).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except FileNotFoundError:
        pass
    return True


def leave_reason_in_lock(run_dir: Path, reason: str) -> None:
    """Say why the run ended. This overwrites the lock file's own bytes, so it needs no room on a full disk."""
    with suppress(OSError), (run_dir / LOCK).open("r+b") as file:
        file.readline()
        file.write(reason.encode(errors="replace")[:_REASON_BYTES])


def read_lock(run_dir: Path) -> tuple[str, str]:
    """The machine and process id of the run's latest host, and why it ended if the record could not say."""
    with suppress(OSError):
        host, _, words = (run_dir / LOCK).read_text(errors="replace").partition("\n")
        return host, words.strip()
    return "", ""


def study_of(run_dir: Path) -> Path | None:
    """The study that holds a run; None for a run that was moved out of its study."""
    return run_dir.parent.parent if run_dir.parent.name == RUNS else None


def request_stop(run_dir: Path) -> bool:
    """Ask by a file, which also reaches a host on another machine. True if the host ends within a few seconds."""
    try:
        (run_dir / STOP).touch()
    except OSError as error:
        raise StudyError(Finding(f"{run_dir} cannot be written: {error.strerror}.", "Ask its owner.")) from None
    deadline = time.monotonic() + 3
    while not host_is_gone(run_dir) and time.monotonic() < deadline:
        time.sleep(0.05)
    return host_is_gone(run_dir)
