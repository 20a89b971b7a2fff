"""A conversation as a Messages API request. A turn always gives the same bytes: caches and thinking rely on that."""

from anthropic.types import ContentBlockParam, MessageParam
from anthropic.types.message_create_params import MessageCreateParamsStreaming

from adda.backends import Conversation, Reply, Turn

# Room for thinking and a long cell, and within the output limit of every model that the SDK lists.
MAX_TOKENS = 32_000


def request(conversation: Conversation) -> MessageCreateParamsStreaming:
    seat = conversation.seat
    messages: list[MessageParam] = [{"role": "user", "content": conversation.opening}]
    for turn in conversation.turns:
        messages += [{"role": "assistant", "content": _said(turn.reply)}, {"role": "user", "content": _answer(turn)}]
    body: MessageCreateParamsStreaming = {
        "model": seat.model,
        "max_tokens": min(conversation.max_output or MAX_TOKENS, MAX_TOKENS),
        "messages": messages,
        "cache_control": {"type": "ephemeral"},
        "stream": True,
    }
    if seat.prompt.strip():
        # A second breakpoint, which this agent's next session finds too.
        body["system"] = [{"type": "text", "text": seat.prompt, "cache_control": {"type": "ephemeral"}}]
    if seat.tools:
        body["tools"] = [
            {"name": t.name, "description": t.description, "input_schema": t.parameters} for t in seat.tools
        ]
    return body


def _said(reply: Reply) -> list[ContentBlockParam]:
    """`native` has the blocks in their order. Its calls only mark places, since the loop may have repaired them."""
    calls = iter(reply.calls)
    blocks: list[ContentBlockParam] = []
    for block in reply.native:
        if block["type"] == "tool_use":
            call = next(calls)
            arguments = {} if isinstance(call.arguments, str) else dict(call.arguments)
            blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments})
        else:
            blocks.append(block)
    # The API takes neither an empty turn nor one that ends in thinking.
    if not blocks or blocks[-1]["type"] not in ("text", "tool_use"):
        blocks.append({"type": "text", "text": "(no reply)"})
    return blocks


def _answer(turn: Turn) -> list[ContentBlockParam]:
    if not turn.results:
        return [{"type": "text", "text": turn.reminder}]
    return [
        {"type": "tool_result", "tool_use_id": call.id, "content": result.text, "is_error": result.is_error}
        for call, result in zip(turn.reply.calls, turn.results, strict=True)
    ]
