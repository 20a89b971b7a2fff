"""The Responses API, which OpenAI's own models need. Nothing is stored there, so each request carries the history."""

import hashlib
import json
from collections.abc import AsyncIterable, Iterator
from typing import Any

import openai
from openai.types.responses import Response, ResponseStreamEvent, ResponseUsage

from adda.backends import BackendError, Conversation, Reply, ToolCall, Turn, Usage
from adda_providers import Server

_PASSING = (None, "server_error", "server_is_overloaded", "slow_down", "rate_limit_exceeded")


async def complete(client: openai.AsyncOpenAI, conversation: Conversation, server: Server, who: str) -> Reply:
    seat = conversation.seat
    tools: list[Any] = [
        # Strict schemas, the default, allow neither optional arguments nor designs with free keys.
        {"type": "function", "name": t.name, "description": t.description, "parameters": t.parameters, "strict": False}
        for t in seat.tools
    ]
    items = [item for turn in conversation.turns for item in _items(turn)]
    try:
        events = await client.responses.create(
            model=seat.model,
            instructions=seat.prompt or openai.omit,
            tools=tools or openai.omit,
            input=[{"role": "user", "content": conversation.opening}, *items],
            max_output_tokens=conversation.max_output or openai.omit,
            prompt_cache_key=hashlib.sha256(seat.prompt.encode()).hexdigest()[:32],
            store=False,
            stream=True,
        )
    except openai.NotFoundError as error:
        if "model" in error.message.lower():
            raise
        fix = "For a server that speaks only Chat Completions, give its address as `base_url`."
        raise BackendError(f"{who} got HTTP 404 from {server.origin} for the Responses API. {fix}") from None
    async with events:
        return await _read(events, server, who)


def _items(turn: Turn) -> Iterator[Any]:
    """`native` has the items in their order. Its calls only mark places, since the loop may have repaired them."""
    calls = iter(turn.reply.calls)
    for item in turn.reply.native:
        if item["type"] == "function_call":
            call = next(calls)
            arguments = json.dumps(call.arguments, ensure_ascii=False)
            yield item | {"call_id": call.id, "name": call.name, "arguments": arguments}
        else:
            yield item
    for call, result in zip(turn.reply.calls, turn.results, strict=True):
        yield {"type": "function_call_output", "call_id": call.id, "output": result.text}
    if not turn.results:
        yield {"role": "user", "content": turn.reminder}


async def _read(events: AsyncIterable[ResponseStreamEvent], server: Server, who: str) -> Reply:
    items: list[dict[str, Any]] = []
    response: Response | None = None
    async for event in events:
        if event.type == "response.output_item.done":
            items.append(event.item.to_dict(exclude_none=True, warnings=False))
        elif event.type == "error":
            raise _failure(event.code, event.message, server, who)
        elif event.type == "response.failed":
            error = event.response.error
            raise _failure(error.code, error.message, server, who) if error else server.broken(who, "it failed")
        elif event.type == "response.completed" or event.type == "response.incomplete":
            response = event.response
    if response is None:
        raise server.broken(who, "the stream ended early")
    reason = response.incomplete_details and response.incomplete_details.reason
    if reason == "content_filter":
        raise _failure(reason, "The reply was withheld", server, who)
    items = items or [item.to_dict(exclude_none=True, warnings=False) for item in response.output or ()]
    return _reply(items, _usage(response.usage), cut=response.status == "incomplete")


def _failure(code: str | None, message: str, server: Server, who: str) -> BackendError:
    if code and ("policy" in code or code in ("content_filter", "invalid_prompt")):
        fix = "Reword the problem statement, or choose another model."
        return BackendError(f"{who} was stopped by the service's content filter: {message.rstrip('.')}. {fix}")
    return server.failure(who, 500 if code in _PASSING else 400, f"{message} ({code})")


def _reply(items: list[dict[str, Any]], usage: Usage, cut: bool) -> Reply:
    """Keeps for replay only what the API will take back: reasoning needs its content, and the item that it led to."""
    native, reasoning, texts, calls = [], [], [], []
    for item in items:
        said = "".join(part.get("text") or part.get("refusal") or "" for part in item.get("content", ()))
        if item["type"] == "reasoning":
            reasoning += [item] if item.get("encrypted_content") else []
            continue
        if item["type"] == "function_call":
            calls.append(ToolCall(item.get("call_id", ""), item.get("name", ""), item.get("arguments", "")))
            native += [*reasoning, {key: item[key] for key in ("type", "id") if key in item}]
        elif item["type"] == "message" and said.strip():
            texts.append(said.encode(errors="replace").decode())
            native += [*reasoning, item | {"content": [{"type": "output_text", "text": texts[-1], "annotations": []}]}]
        reasoning = []
    return Reply("\n".join(texts), tuple(calls), usage, cut, tuple(native))


def _usage(usage: ResponseUsage | None) -> Usage:
    if not usage or not usage.input_tokens:
        return Usage()
    read, written = (getattr(usage.input_tokens_details, key, None) for key in ("cached_tokens", "cache_write_tokens"))
    return Usage(usage.input_tokens, read, usage.output_tokens, cache_write_tokens=written)
