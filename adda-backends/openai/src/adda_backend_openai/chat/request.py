"""A conversation as a Chat Completions request."""

import json
from collections.abc import Iterator
from typing import Any

from adda.backends import Conversation, ToolCall
from adda_providers import Server

# Where servers put a model's reasoning. Some models need it back, under the same name, to go on after a tool call.
REASONING = ("reasoning_content", "reasoning", "reasoning_details")


def request(conversation: Conversation, server: Server) -> dict[str, Any]:
    """It sets no output limit of its own: local servers refuse one that is more than is left of their window."""
    seat, service = conversation.seat, server.service.name if server.hosted else None
    body: dict[str, Any] = {
        "model": seat.model,
        "messages": list(_messages(conversation)),
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if seat.tools:
        body["tools"] = [
            {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
            for t in seat.tools
        ]
    if conversation.max_output:
        body["max_completion_tokens" if service == "openai" else "max_tokens"] = conversation.max_output
    if service == "openai":
        body["store"] = False
    elif service == "openrouter" and seat.model.startswith("anthropic/"):
        body["extra_body"] = {"cache_control": {"type": "ephemeral"}}
    return body


def without(body: dict[str, Any], *fields: str) -> dict[str, Any]:
    def rest(part: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in part.items() if key not in fields}

    return rest(body) | {"messages": list(map(rest, body["messages"]))}


def _messages(conversation: Conversation) -> Iterator[dict[str, Any]]:
    if conversation.seat.prompt.strip():
        yield {"role": "system", "content": conversation.seat.prompt}
    yield {"role": "user", "content": conversation.opening}
    for turn in conversation.turns:
        text, calls, reasoning = turn.reply.text, turn.reply.calls, turn.reply.native.reasoning
        if calls:
            yield {"role": "assistant", "content": text or None, "tool_calls": list(map(_call, calls)), **reasoning}
            for call, result in zip(calls, turn.results, strict=True):
                yield {"role": "tool", "tool_call_id": call.id, "content": result.text}
        else:
            # Servers refuse an empty turn, and many chat templates refuse two user turns in a row.
            yield {"role": "assistant", "content": text or "(no reply)"}
            yield {"role": "user", "content": turn.reminder}


def _call(call: ToolCall) -> dict[str, Any]:
    arguments = json.dumps(call.arguments, ensure_ascii=False)
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
