"""RunPython and Bash."""

import asyncio
import contextlib
import os
import sys
from subprocess import DEVNULL, PIPE, STDOUT

from adda.agents.context import LiveContext
from adda.agents.text import MAX_RESULT_CHARACTERS
from adda.api.declarations import tool
from adda.events import CodeRan
from adda.meter.server import EvaluationServer
from adda.record.describe import describe_record, plural
from adda.sandbox.processes import describe_exit, end, start

_KEPT_BYTES = MAX_RESULT_CHARACTERS // 2 - 600
_TICK_SECONDS = 0.25


@tool
async def RunPython(ctx: LiveContext, code: str) -> str:
    """Run a Python script in your folder, with no network, and get what it prints. Each call is a new process."""
    return await _run(ctx, code, ".py", sys.executable, "-P")


@tool
async def Bash(ctx: LiveContext, command: str) -> str:
    """Run a shell command in your folder, with no network. Whatever it starts ends when it returns."""
    return await _run(ctx, command, ".sh", "bash")


async def _run(ctx: LiveContext, source: str, suffix: str, *interpreter: str) -> str:
    limit = ctx.study.config.runtime.cell_timeout
    # Outside the agent's folder, so that what ran can be read afterwards and cannot be swapped for a link.
    script = ctx.run_dir / "debug" / "code" / (ctx.host.numbered(ctx.assignment.name) + suffix)
    script.write_text(source, encoding="utf-8")
    own = ctx.record.evaluations.by_delegation[ctx.delegation_id]
    before, output = len(own), _Output()
    with ctx.confine(ctx.folder, [script]) as confined:
        env = confined.env | {"ADDA_RUN_DIR": str(ctx.run_dir), "MPLBACKEND": "Agg"}
        # The folder joins the import path only inside the confinement: the keeper, outside it, is Python too.
        inner = ["env", f"PYTHONPATH={env['PYTHONPATH']}{os.pathsep}{ctx.folder}", *interpreter, str(script)]
        server = EvaluationServer(
            confined.temp / "evaluator", lambda designs, again: ctx.evaluate(designs, replicate=again)
        )
        may_evaluate = ctx.seat.holds("Evaluate")
        async with server.open() if may_evaluate else contextlib.nullcontext():
            env |= server.env if may_evaluate else {}
            streams = {"stdin": DEVNULL, "stdout": PIPE, "stderr": STDOUT}
            process = await start(confined.command(*inner), cwd=ctx.folder, env=env, **streams)
            try:
                in_time = await _read_until_done(process, output, server, limit)
            finally:
                code = await end(process)
    ctx.host.writer.append(CodeRan(ctx.delegation_id, str(script.relative_to(ctx.run_dir)), code if in_time else None))
    lines = []
    if not in_time:
        lines.append(f"Stopped after {limit:g} s. Do less in one call.")
    elif code:
        lines.append(f"The code {describe_exit(code)}.")
    if made := own[before:]:
        lines += [
            f"It made {plural(len(made))}, {made[0].id} to {made[-1].id}.",
            *([] if ctx.assignment.member.isolated else [describe_record(ctx.record)]),
        ]
    return "\n".join([*lines, str(output) or "(It printed nothing.)"])


class _Output:
    """The start and the end of what a process prints, however much that is."""

    def __init__(self) -> None:
        self._head, self._tail, self._size = b"", b"", 0

    def add(self, chunk: bytes) -> None:
        room = _KEPT_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail = (self._tail + chunk[room:])[-_KEPT_BYTES:]
        self._size += len(chunk)

    def __str__(self) -> str:
        cut = self._size - len(self._head) - len(self._tail)
        gap = f"\n[... {cut:,} bytes cut ...]\n".encode() if cut else b""
        return (self._head + gap + self._tail).decode(errors="replace").rstrip()


async def _read_until_done(
    process: asyncio.subprocess.Process, output: _Output, server: EvaluationServer, left: float
) -> bool:
    """False if the code ran out of time. Its clock stops while it waits for evaluations."""
    assert process.stdout
    now = asyncio.get_running_loop().time
    while left > 0:
        began = now()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_TICK_SECONDS):
                if not (chunk := await process.stdout.read(1 << 16)):
                    await process.wait()
                    return True
                output.add(chunk)
        left -= 0 if server.busy else now() - began
    return False
