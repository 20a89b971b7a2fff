"""Files that the brief asks for, beyond what adda writes itself."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from adda.agents.context import LiveContext
from adda.agents.text import tagged
from adda.errors import Refusal
from adda.record.closes import DELIVERABLES
from adda.tools.files import read_bytes

FOLDER = DELIVERABLES
MAX_BYTES = 200_000_000


def collect_deliverables(ctx: LiveContext, paths: Sequence[str]) -> dict[str, str]:
    """Copy them to where no agent can write, and give each one's digest by name.

    Those of an earlier close stay, unless a new one has the same name.
    """
    contents = {}
    for path in dict.fromkeys(paths):
        if (name := Path(path).name) in contents:
            raise Refusal(f'Two deliverables are named "{name}". Have one renamed.')
        contents[name] = read_bytes(ctx, path, MAX_BYTES)
    folder = ctx.run_dir / FOLDER
    for close in reversed(ctx.record.outcome.earlier):
        source = ctx.run_dir / close.kept.folder / FOLDER if close.kept else folder
        for name in close.deliverables:
            if name not in contents and (source / name).is_file():
                contents[name] = (source / name).read_bytes()
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in contents.items():
        folder.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}


def describe_deliverables(ctx: LiveContext) -> Iterator[str]:
    for name in ctx.record.outcome.deliverables:
        path = ctx.run_dir / FOLDER / name
        with path.open("rb") as file:
            start = file.read(2000)
        text = "(not text)" if b"\0" in start else start.decode(errors="replace")
        old = ", unchanged from the earlier close" if ctx.record.outcome.is_carried_over(name) else ""
        yield tagged("deliverable", f"{FOLDER}/{name}{old}, {path.stat().st_size:,} bytes, begins:\n{text}")
