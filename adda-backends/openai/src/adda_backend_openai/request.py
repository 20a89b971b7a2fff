"""A conversation as a Chat Completions request."""

import json
import re
from collections.abc import Iterator

from openai.types.chat import ChatCompletionMessageFunctionToolCallParam, ChatCompletionMessageParam
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

from adda import Conversation, ToolCall


def request(conversation: Conversation) -> CompletionCreateParamsStreaming:
    """It sets no output limit: local servers refuse one that is larger than what is left of their window."""
    seat = conversation.seat
    body: CompletionCreateParamsStreaming = {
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
    return body


def _messages(conversation: Conversation) -> Iterator[ChatCompletionMessageParam]:
    if conversation.seat.prompt.strip():
        yield {"role": "system", "content": conversation.seat.prompt}
    yield {"role": "user", "content": conversation.opening}
    for turn in conversation.turns:
        text, calls = turn.reply.text, turn.reply.calls
        if calls:
            yield {"role": "assistant", "content": text or None, "tool_calls": list(map(_call, calls))}
            for call, result in zip(calls, turn.results, strict=True):
                yield {"role": "tool", "tool_call_id": call.id, "content": result.text}
        else:
            # Servers refuse an empty turn, and many chat templates refuse two user turns in a row.
            yield {"role": "assistant", "content": text or "(no reply)"}
            yield {"role": "user", "content": turn.reminder}


def _call(call: ToolCall) -> ChatCompletionMessageFunctionToolCallParam:
    name = re.sub(r"[^a-zA-Z0-9_-]", "_", call.name)[:64]
    arguments = json.dumps(call.arguments, ensure_ascii=False)
    return {"id": call.id, "type": "function", "function": {"name": name, "arguments": arguments}}
