"""Anthropic's Messages API. Field names follow the anthropic SDK's types."""

import hashlib
import json
import re

from wire.exchange import Fail, Request, Step
from wire.rules import require, require_fields, require_name, require_tools
from wire.server import ModelServer, pieces

_OPTIONAL = ("system", "tools", "tool_choice", "stream", "cache_control", "thinking", "metadata", "stop_sequences")
_BLOCKS = {
    ("user", "text"): (("text",), ("cache_control",)),
    ("user", "tool_result"): (("tool_use_id",), ("content", "is_error", "cache_control")),
    ("assistant", "text"): (("text",), ("cache_control", "citations")),
    ("assistant", "tool_use"): (("id", "name", "input"), ("cache_control", "caller")),
    ("assistant", "thinking"): (("thinking", "signature"), ()),
    ("assistant", "redacted_thinking"): (("data",), ()),
}
_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class AnthropicServer(ModelServer):
    path = "/v1/messages"
    needs_key = True

    def read(self, body, headers):
        require("anthropic-version" in headers, "anthropic-version: header is required")
        require_fields(body, "body", ("model", "max_tokens", "messages"), _OPTIONAL)
        require(isinstance(body["max_tokens"], int) and 0 <= body["max_tokens"] <= 64000, "max_tokens: out of range")
        require(body.get("cache_control", {"type": "ephemeral"})["type"] == "ephemeral", "cache_control: bad type")
        tools, messages = body.get("tools", []), body["messages"]
        for tool in tools:
            require_fields(tool, "tools", ("name", "input_schema"), ("description", "cache_control", "strict"))
        require_tools([(tool["name"], tool["input_schema"]) for tool in tools])
        require(messages and messages[0]["role"] == messages[-1]["role"] == "user", "messages: user first and last")
        history, waiting, ids = [], {}, set()
        for at, message in enumerate(messages):
            where, blocks = f"messages.{at}", _checked_blocks(message, f"messages.{at}")
            answers = [block.get("tool_use_id") for block in blocks[: len(waiting)]]
            require(answers == list(waiting), f"{where}: must begin with a tool_result for each tool_use, in order")
            for block in blocks:
                if block["type"] == "tool_result":
                    require(block["tool_use_id"] in waiting, f"{where}: tool_result with no tool_use before it")
                    result = _text(block.get("content", ""))
                    require(result or not block.get("is_error"), f"{where}: an error result cannot be empty")
                    history.append(Step(*waiting.pop(block["tool_use_id"]), result))
                elif block["type"] == "tool_use":
                    require(re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]), f"{where}: bad id {block['id']!r}")
                    require(block["id"] not in ids, f"{where}: tool_use ids must be unique")
                    require(isinstance(block["input"], dict), f"{where}: input must be an object")
                    require_name(block["name"], where)
                    ids.add(block["id"])
                    waiting[block["id"]] = block["name"], block["input"]
                elif block["type"] == "thinking":
                    signature = _sign(block["thinking"], body, at)
                    require(block["signature"] == signature, f"{where}: thinking, or what came before it, was edited")
        turns = sum(message["role"] == "assistant" for message in messages)
        names, opening = [tool["name"] for tool in tools], _text(messages[0]["content"])
        return Request(_text(body.get("system", "")), names, opening, history, turns, body["model"], body, headers)

    def stream(self, say, body):
        cached = say.tokens // 2 if "cache_control" in body else 0
        usage = {
            "input_tokens": say.tokens - cached - cached // 2,
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": cached // 2,
            "output_tokens": 1,
        }
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        yield {"type": "message_start", "message": message | ({"usage": usage} if say.usage else {})}
        yield {"type": "ping"}
        for index, (block, deltas) in enumerate(_content(say, body)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        if say.broken == "overload":
            yield self.error(Fail(529, "Overloaded"))
        if not say.broken:
            stop = "max_tokens" if say.stop == "cut" else say.stop or ("tool_use" if say.calls else "end_turn")
            used = {"usage": {"output_tokens": 10}} if say.usage else {}
            yield {"type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": None}, **used}
            yield {"type": "message_stop"}

    def frame(self, event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"

    def error(self, failure):
        kind = _ERRORS.get(failure.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": failure.message}}

    def overflow(self, tokens):
        return f"prompt is too long: {tokens} tokens > {self.window} maximum"


def _content(say, body):
    if say.thinking is not None:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(say.thinking)]
        # A reply that is cut off while it thinks never gets as far as the signature.
        if say.stop != "cut" or say.calls or say.text:
            deltas.append({"type": "signature_delta", "signature": _sign(say.thinking, body, len(body["messages"]))})
        yield {"type": "thinking", "thinking": "", "signature": ""}, deltas
    if say.text is not None:
        yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces(say.text)]
    for call in say.calls:
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in ["", *pieces(call.arguments)]]
        yield {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}, deltas


def _sign(thinking, body, at):
    """Binds a thinking block to its own words and to all that came before it."""
    bound = [thinking, body.get("system"), body.get("tools"), body["messages"][:at]]
    return hashlib.sha256(json.dumps(bound, sort_keys=True).encode()).hexdigest()


def _as_blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content):
    return "\n".join(block["text"] for block in _as_blocks(content) if block["type"] == "text")


def _checked_blocks(message, where):
    require_fields(message, where, ("role", "content"))
    blocks = _as_blocks(message["content"])
    require(blocks, f"{where}: content cannot be empty")
    for block in blocks:
        kind = message["role"], block.get("type")
        require(kind in _BLOCKS, f"{where}: no such role and block: {kind}")
        require_fields(block, where, ("type", *_BLOCKS[kind][0]), _BLOCKS[kind][1])
        require(block["type"] != "text" or block["text"].strip(), f"{where}: text blocks cannot be blank")
    require(blocks[-1]["type"] != "thinking", f"{where}: the last block cannot be thinking")
    return blocks
