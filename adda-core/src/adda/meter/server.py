"""The Unix socket through which an agent's code asks for evaluations."""

import asyncio
import contextlib
import hmac
import json
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from adda.api.context import Batch
from adda.client import SOCKET_VARIABLE, TOKEN_VARIABLE
from adda.errors import Refusal
from adda.problem import Design

_MAX_REQUEST_BYTES = 1 << 28


class _Request(BaseModel):
    token: str
    designs: list[dict[str, Any]]
    replicate: bool


class EvaluationServer:
    """Serves evaluations to one piece of code. `busy` is how many of its requests are being evaluated."""

    def __init__(self, path: Path, evaluate: Callable[[Sequence[Design], bool], Awaitable[Batch]]) -> None:
        self._path, self._evaluate = path, evaluate
        # Older kernels' Landlock lets confined code connect to any socket whose path it learns.
        self._token = secrets.token_hex(16)
        self.env = {SOCKET_VARIABLE: str(path), TOKEN_VARIABLE: self._token}
        self.busy = 0

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """On leaving, evaluations that were asked for are finished, since they are paid for."""
        async with asyncio.TaskGroup() as clients:

            def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
                clients.create_task(self._serve(reader, writer))

            server = await asyncio.start_unix_server(accept, self._path, limit=_MAX_REQUEST_BYTES)
            try:
                yield
            finally:
                server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            try:
                line = await reader.readline()
            except ValueError:
                return
            writer.write(json.dumps(await self._answer(line)).encode() + b"\n")
            await writer.drain()

    async def _answer(self, line: bytes) -> dict[str, Any]:
        try:
            request = _Request.model_validate_json(line)
        except ValidationError:
            return {"refused": "Send a list of designs, each a dict from input names to values."}
        if not hmac.compare_digest(request.token.encode(), self._token.encode()):
            return {"refused": "This socket belongs to another delegation."}
        self.busy += 1
        try:
            batch = await self._evaluate(request.designs, request.replicate)
        except Refusal as refusal:
            return {"refused": str(refusal)}
        finally:
            self.busy -= 1
        skipped: list[Any] = [None, "refused", batch.stopped, {}]
        return {"rows": [[row.id, row.state, row.reason, row.outputs] if row else skipped for row in batch.rows]}
