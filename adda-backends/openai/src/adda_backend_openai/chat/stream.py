"""A stream of Chat Completions chunks as a reply. The SDK does not validate chunks, and servers differ widely."""

import json
from collections.abc import AsyncIterable
from dataclasses import dataclass, field
from typing import Any

from openai.types import CompletionUsage
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall

from adda.backends import BackendError, Reply, ToolCall, Usage
from adda_backend_openai.chat.request import REASONING
from adda_backend_openai.chat.truncation import Count
from adda_providers import Server


@dataclass(frozen=True)
class Native:
    """What later requests need of a reply."""

    reasoning: dict[str, Any]
    count: Count | None = None


@dataclass
class _Call:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)

    def is_whole(self) -> bool:
        try:
            json.loads("".join(self.arguments))
        except (ValueError, RecursionError):
            return False
        return True


async def read_reply(chunks: AsyncIterable[ChatCompletionChunk], server: Server, who: str) -> Reply:
    texts: list[str] = []
    calls: list[_Call] = []
    reasoning: dict[str, list[Any]] = {}
    usage, finish, closed = Usage(), None, False
    async for chunk in chunks:
        if chunk.usage:
            # Usage on its own comes last, so it ends a stream from a server that gives no finish reason.
            usage, closed = _usage(chunk.usage), not chunk.choices
        for choice in chunk.choices or ():
            finish = str(choice.finish_reason or finish or "")
            if delta := choice.delta:
                texts += [text for text in (delta.content, delta.refusal) if isinstance(text, str)]
                for name in REASONING:
                    if piece := getattr(delta, name, None):
                        reasoning.setdefault(name, []).extend(piece if isinstance(piece, list) else [piece])
                for fragment in delta.tool_calls or ():
                    _add(calls, fragment)
    if finish in ("error", "abort") or not (finish or closed):
        raise server.broken(who, "the stream ended early")
    if finish == "content_filter":
        fix = "Reword the problem statement, or choose another model."
        raise BackendError(f"{who} was stopped by the service's content filter. {fix}")
    text = "".join(texts).encode(errors="replace").decode()
    whole = tuple(ToolCall(call.id, call.name, "".join(call.arguments)) for call in calls)
    native = Native({name: _joined(pieces) for name, pieces in reasoning.items()})
    return Reply(text if text.strip() else "", whole, usage, finish == "length", native)


def _joined(pieces: list[Any]) -> str | list[Any]:
    """Text, or OpenRouter's blocks, of which those that hold text come in fragments."""
    if not all(isinstance(piece, dict) for piece in pieces):
        return "".join(map(str, pieces)).encode(errors="replace").decode()
    blocks: list[dict[str, Any]] = []
    for piece in pieces:
        last, key = blocks[-1] if blocks else {}, str(piece.get("type")).removeprefix("reasoning.")
        if key in ("text", "summary") and all(last.get(same) == piece.get(same) for same in ("type", "index")):
            text = (last.get(key) or "") + (piece.get(key) or "")
            last |= {name: value for name, value in piece.items() if value} | {key: text}
        else:
            blocks.append(dict(piece))
    return blocks


def _add(calls: list[_Call], fragment: ChoiceDeltaToolCall) -> None:
    """Some servers give every call the same index, or none; others repeat the id and name in each fragment."""
    call_id, function = str(fragment.id or ""), fragment.function
    name, arguments = (function.name, function.arguments) if function else (None, None)
    call = next((call for call in reversed(calls) if fragment.index in (call.index, None)), None)
    if not call or (name and call.name and (call_id not in ("", call.id) or (arguments and call.is_whole()))):
        calls.append(call := _Call(fragment.index))
    call.id, call.name = call.id or call_id, call.name or name or ""
    if arguments:
        call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))


def _usage(usage: CompletionUsage) -> Usage:
    """Servers that do not count send zeros, and no prompt is empty."""
    if not usage.prompt_tokens:
        return Usage(output_tokens=usage.completion_tokens or None)
    read, written = (getattr(usage.prompt_tokens_details, key, None) for key in ("cached_tokens", "cache_write_tokens"))
    # OpenRouter says what it charged. For a key of the user's own, that is only its fee.
    cost = None if getattr(usage, "is_byok", False) else getattr(usage, "cost", None)
    billed = cost if isinstance(cost, int | float) else None
    return Usage(usage.prompt_tokens, read, usage.completion_tokens, billed, written)
