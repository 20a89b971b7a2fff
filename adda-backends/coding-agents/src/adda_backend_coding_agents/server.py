"""A seat's tools as an MCP server on a Unix socket."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from adda.backends import Seat, ToolResult

_LONGEST_MESSAGE = 1 << 26


class _Lines:
    """A connection, as the text file that the SDK reads and writes."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def __aiter__(self) -> AsyncIterator[str]:
        with suppress(ConnectionError):
            async for line in self._reader:
                yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        self._writer.write(text.encode(errors="replace"))

    async def flush(self) -> None:
        with suppress(ConnectionError):
            await self._writer.drain()


@asynccontextmanager
async def serving(
    seat: Seat, path: Path, call: Callable[[str, dict[str, Any]], Awaitable[ToolResult]]
) -> AsyncIterator[None]:
    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        tools = [types.Tool(name=t.name, description=t.description, input_schema=t.parameters) for t in seat.tools]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        result = await call(params.name, params.arguments or {})
        return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.is_error)

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        server = Server("adda", on_list_tools=list_tools, on_call_tool=call_tool)
        lines: Any = _Lines(reader, writer)
        with closing(writer):
            async with stdio_server(lines, lines) as (received, sent):
                await server.run(received, sent, server.create_initialization_options())

    clients: list[asyncio.Task[None]] = []
    listener = await asyncio.start_unix_server(
        lambda *ends: clients.append(asyncio.create_task(serve(*ends))), path, limit=_LONGEST_MESSAGE
    )
    try:
        yield
    finally:
        listener.close()
        for client in clients:
            client.cancel()
        await asyncio.gather(*clients, return_exceptions=True)
