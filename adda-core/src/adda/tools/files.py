"""Read, Write and Edit. They obey the policy that confines agents' code."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import Field

from adda.agents.context import LiveContext
from adda.agents.text import MAX_RESULT_CHARACTERS
from adda.api.declarations import tool
from adda.errors import Refusal
from adda.sandbox.policy import real_path

_PAGE = MAX_RESULT_CHARACTERS - 200
_MAX_EDIT_BYTES = 10_000_000


@tool
def Read(
    ctx: LiveContext,
    path: Annotated[str, "Absolute, or relative to your folder, the run's or the study's."],
    offset: Annotated[int, "The byte to start from.", Field(ge=0)] = 0,
) -> str:
    """Read a text file, or list a folder."""
    with _opened(ctx, path) as (handle, found):
        if found.is_dir():
            names, policy = sorted(os.listdir(handle)), ctx.assignment.sandbox.policy.now()
            shown = [found / name for name in names if policy.access(found / name) != "none"]
            return "\n".join(
                [f"{found} holds:", *(f"{entry.name}/" if entry.is_dir() else entry.name for entry in shown)]
            )
        size = os.fstat(handle).st_size
        page = os.pread(handle, _PAGE, min(offset, size))
    if b"\0" in page:
        return f"{found} is not text. It has {size:,} bytes."
    more = f"\n[{size:,} bytes in all. Read on with offset={offset + _PAGE}.]" if offset + _PAGE < size else ""
    return (page.decode(errors="replace") or "(empty)") + more


@tool
def Write(ctx: LiveContext, path: Annotated[str, "Relative to your folder."], content: str) -> str:
    """Write a text file in your folder."""
    with _as_refusal(path):
        target = _own(ctx, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        # Whatever stood there, a pipe perhaps, is replaced and not written into.
        target.unlink(missing_ok=True)
        target.write_text(content, encoding="utf-8", newline="")
    return f"Wrote {target}."


@tool
def Edit(ctx: LiveContext, path: str, old: Annotated[str, "Text that occurs exactly once."], new: str) -> str:
    """Replace a piece of a file in your folder."""
    with _as_refusal(path):
        text = read_bytes(ctx, str(_own(ctx, path)), _MAX_EDIT_BYTES).decode()
    if not old or text.count(old) != 1:
        raise Refusal(f"That text occurs {text.count(old)} times in {path}. Give a piece that occurs exactly once.")
    return str(Write.function(ctx, path, text.replace(old, new)))


def read_bytes(ctx: LiveContext, path: str, limit: int) -> bytes:
    with _opened(ctx, path) as (handle, _):
        if os.fstat(handle).st_size > limit:
            raise Refusal(f"{path} is over {limit:,} bytes. Use a smaller file.")
        with open(handle, "rb", closefd=False) as file:
            return file.read(limit)


def _own(ctx: LiveContext, path: str) -> Path:
    folder = real_path(ctx.assignment.folder)
    target = real_path(folder / path)
    if folder not in target.parents:
        raise Refusal(f"You may write only inside your own folder, {folder}. Give a path relative to it.")
    return target


@contextmanager
def _opened(ctx: LiveContext, path: str) -> Iterator[tuple[int, Path]]:
    with _as_refusal(path):
        places = [real_path(base / path) for base in (ctx.assignment.folder, ctx.run_dir, ctx.study.dir)]
        found = next((place for place in places if os.path.exists(place)), None)
        if found is None:
            raise Refusal(f"There is no {path}. Read a folder to list what it holds.")
        if ctx.assignment.sandbox.policy.now().access(found) == "none":
            raise Refusal(
                f"{path} is hidden from agents, as are the evaluator's code, other runs, dot-files and what lies "
                "outside the study. Learn about the evaluator from evaluations."
            )
        handle = _open_without_links(found)
        try:
            if stat.S_IFMT(os.fstat(handle).st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
                raise Refusal(f"{path} is neither a file nor a folder.")
            yield handle, found
        finally:
            os.close(handle)


def _open_without_links(real: Path) -> int:
    """Another delegation's code may be running, and could swap a folder for a link once the path is checked."""
    folder = os.open("/", os.O_RDONLY)
    try:
        for step in real.parts[1:-1]:
            inner = os.open(step, getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            os.close(folder)
            folder = inner
        return os.open(real.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    finally:
        os.close(folder)


@contextmanager
def _as_refusal(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise Refusal(f"{path!r} cannot be used: {getattr(error, 'strerror', error)}. Check the path.") from None
