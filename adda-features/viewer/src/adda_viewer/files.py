"""Reads files in a run's folder, and no others. Agents' code made some of them, so no link is ever followed."""

import base64
import contextlib
import json
import os
import stat
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

MAX_FILES = 200
_MAX_TEXT = 32 * 1024
_MAX_IMAGE = 2 * 1024**2
_MAX_ANSWER = 4 * 1024**2
_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}


def open_inside(run_dir: Path, path: str) -> IO[bytes]:
    """Raises OSError for anything but a plain file below `run_dir`."""
    descriptor = _descend(run_dir, path)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise FileNotFoundError(path)
    return open(descriptor, "rb")


def _descend(run_dir: Path, path: str) -> int:
    """A step at a time, so that a folder which turns into a link on the way is caught too."""
    parts = path.split("/")
    if "\0" in path or {"", ".", ".."} & set(parts):
        raise FileNotFoundError(path)
    descriptor = os.open(run_dir, os.O_RDONLY)
    for part in parts:
        try:
            inner = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
        finally:
            os.close(descriptor)
        descriptor = inner
    return descriptor


def listing(run_dir: Path, folder: str) -> dict[str, Any]:
    """The files of an evaluation or a session, with what can be shown of each."""
    # The log of an evaluation that is still running lies beside its folder.
    paths = [f"{folder}.log", *sorted(islice(_walk(run_dir, folder), MAX_FILES + 1), key=_logs_first)]
    files, room = [], _MAX_ANSWER
    for path in paths[: MAX_FILES + 1]:
        with contextlib.suppress(OSError), open_inside(run_dir, path) as file:
            size = os.fstat(file.fileno()).st_size
            preview = _preview(file, path, size) if room > 0 else {}
            room -= len(preview.get("text") or preview.get("image") or "")
            files.append({"path": path, "name": path.removeprefix(f"{folder}/"), "size": size, **preview})
    return {"files": files, "more": len(paths) > MAX_FILES + 1}


def _logs_first(path: str) -> tuple[bool, str]:
    return not path.endswith("output.log"), path


def _walk(run_dir: Path, folder: str) -> Iterator[str]:
    with contextlib.suppress(OSError, RecursionError):
        top = _descend(run_dir, folder)
        try:
            for inner, _, names, _ in os.fwalk(dir_fd=top):
                yield from (f"{folder}{inner[1:]}/{name}" for name in names)
        finally:
            os.close(top)


def _preview(file: IO[bytes], path: str, size: int) -> dict[str, Any]:
    """An image whole, or the end of a text, where a log says what went wrong."""
    if kind := _IMAGES.get(Path(path).suffix.lower()):
        encoded = base64.b64encode(file.read(_MAX_IMAGE)).decode() if size <= _MAX_IMAGE else None
        return {"image": encoded and f"data:image/{kind};base64,{encoded}"}
    file.seek(max(0, size - _MAX_TEXT))
    tail = file.read(_MAX_TEXT)
    return {} if b"\0" in tail else {"text": tail.decode(errors="replace"), "cut": size > _MAX_TEXT}


def transcript(run_dir: Path, session: str, offset: int = 0) -> dict[str, Any]:
    """The entries from that byte on, and the `offset` at which to ask for the next."""
    entries, more = [], False
    with contextlib.suppress(OSError), open_inside(run_dir, f"debug/transcripts/{session}.jsonl") as file:
        file.seek(offset)
        lines = file.readlines(_MAX_ANSWER)
        more = bool(file.read(1))
        for line in (line for line in lines if line.endswith(b"\n")):
            offset += len(line)
            try:
                entries.append(json.loads(line))
            except ValueError:
                entries.append({"role": "cut short", "text": line.decode(errors="replace")})
    return {"entries": entries, "offset": offset, "more": more}
