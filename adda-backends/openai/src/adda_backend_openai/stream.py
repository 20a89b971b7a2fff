"""A stream of Chat Completions chunks as a reply. The SDK does not validate chunks, and servers differ widely."""

import json
from collections.abc import AsyncIterable
from dataclasses import dataclass, field

from openai.types import CompletionUsage
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall

from adda import BackendError, Reply, ToolCall, Usage


class BrokenStream(Exception):
    """The reply is unusable, and asking again may give a good one."""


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


async def read_reply(chunks: AsyncIterable[ChatCompletionChunk], who: str) -> Reply:
    texts: list[str] = []
    calls: list[_Call] = []
    usage, finish, closed = Usage(), None, False
    async for chunk in chunks:
        if chunk.usage:
            # Usage on its own comes last, so it ends a stream from a server that gives no finish reason.
            usage, closed = _usage(chunk.usage), not chunk.choices
        for choice in chunk.choices or ():
            finish = str(choice.finish_reason or finish or "")
            if delta := choice.delta:
                texts += [text for text in (delta.content, delta.refusal) if isinstance(text, str)]
                for fragment in delta.tool_calls or ():
                    _add(calls, fragment)
    if finish in ("error", "abort") or not (finish or closed):
        raise BrokenStream("the stream ended early")
    if finish == "content_filter":
        fix = "Reword the problem statement, or choose another model."
        raise BackendError(f"{who} was stopped by the service's content filter. {fix}")
    text = "".join(texts).encode(errors="replace").decode()
    whole = tuple(ToolCall(call.id, call.name, "".join(call.arguments)) for call in calls)
    return Reply(text if text.strip() else "", whole, usage, cut=finish == "length")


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
    details = usage.prompt_tokens_details
    return Usage(usage.prompt_tokens, details.cached_tokens if details else None, usage.completion_tokens)
