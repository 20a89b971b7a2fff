"""A stream of Messages API events as a reply.

The SDK's own accumulator completes partial JSON, which would pass off arguments that were cut short as whole ones.
"""

import re
from collections import defaultdict
from collections.abc import AsyncIterable, Mapping
from typing import Any

from anthropic.types import RawMessageStreamEvent

from adda.backends import BackendError, Reply, ToolCall, Usage
from adda_providers import Server

_DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


async def read_reply(events: AsyncIterable[RawMessageStreamEvent], server: Server, who: str) -> Reply:
    blocks: dict[int, dict[str, Any]] = {}
    parts: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    counts: dict[str, Any] = {}
    stop, explanation = None, None
    async for event in events:
        if event.type == "message_start" and event.message.usage:
            # Its output count is only of the first tokens.
            counts |= event.message.usage.to_dict(exclude_none=True) | {"output_tokens": None}
        elif event.type == "content_block_start":
            blocks[event.index] = event.content_block.to_dict(exclude_none=True, warnings=False)
        elif event.type == "content_block_delta" and (field := _DELTA_FIELDS.get(event.delta.type)):
            parts[event.index, field].append(getattr(event.delta, field))
        elif event.type == "message_delta":
            stop = event.delta.stop_reason or stop
            explanation = event.delta.stop_details and event.delta.stop_details.explanation
            counts |= event.usage.to_dict(exclude_none=True) if event.usage else {}
    match stop:
        case None:
            raise server.broken(who, "the stream ended early")
        case "schema_enforcement_failed":
            raise server.broken(who, "the reply did not match its schema")
        case "model_context_window_exceeded":
            raise server.overflow(f"{who} filled its context window.")
        case "refusal":
            why = f": {explanation}" if explanation else "."
            raise BackendError(f"{who} declined to go on{why} Reword the problem statement, or choose another model.")
    for (index, field), pieces in parts.items():
        if block := blocks.get(index):
            block[field] = block.get(field, "") + "".join(pieces)
    return _reply(list(blocks.values()), _usage(counts), cut=stop == "max_tokens")


def _reply(blocks: list[dict[str, Any]], usage: Usage, cut: bool) -> Reply:
    """Keeps for replay only what the API will take back."""
    native, texts, calls = [], [], []
    for block in blocks:
        if block["type"] == "text" and block.get("text", "").strip():
            texts.append(block["text"].encode(errors="replace").decode())
            native.append({"type": "text", "text": texts[-1]})
        elif block["type"] == "tool_use":
            call_id = block["id"] if re.fullmatch(r"[a-zA-Z0-9_-]+", block.get("id", "")) else ""
            calls.append(ToolCall(call_id, block.get("name", ""), block.get("partial_json") or block.get("input", "")))
            native.append({"type": "tool_use"})
        elif block["type"] == "redacted_thinking" or (block["type"] == "thinking" and block.get("signature")):
            native.append(block)
    return Reply("\n".join(texts), tuple(calls), usage, cut, tuple(native))


def _usage(counts: Mapping[str, Any]) -> Usage:
    """The API counts fresh, cached and newly cached input apart. No prompt is empty, so a total of 0 is unknown."""
    kinds = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    if total := sum(counts.get(kind, 0) for kind in kinds):
        read, written = map(counts.get, kinds[1:])
        return Usage(total, read, counts.get("output_tokens"), cache_write_tokens=written)
    return Usage(output_tokens=counts.get("output_tokens") or None)
