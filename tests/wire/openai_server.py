"""OpenAI's Chat Completions API. Field names follow the openai SDK's types."""

import json

from wire.exchange import Fail, Request, Step
from wire.rules import require, require_fields, require_name, require_tools, strict_json
from wire.server import ModelServer, pieces

_OPTIONAL = ("tools", "stream", "stream_options", "max_completion_tokens", "max_tokens", "store", "cache_control")
_MESSAGES = {
    "system": (("content",), ()),
    "user": (("content",), ()),
    "assistant": ((), ("content", "tool_calls", "refusal", "reasoning_content", "reasoning_details")),
    "tool": (("content", "tool_call_id"), ()),
}


class OpenAIServer(ModelServer):
    """Like a local server, it wants a key only if it was given one."""

    prefix = "/v1"
    path = "/v1/chat/completions"
    needs_key = False

    def read(self, body, headers):
        require_fields(body, "body", ("model", "messages"), _OPTIONAL)
        require(body.get("tools") != [], "tools: cannot be empty")
        for tool in body.get("tools", ()):
            require_fields(tool, "tools", ("type", "function"))
            require(tool["type"] == "function", "tools: bad type")
            require_fields(tool["function"], "tools", ("name", "parameters"), ("description", "strict"))
        tools = [(tool["function"]["name"], tool["function"]["parameters"]) for tool in body.get("tools", ())]
        require_tools(tools)
        messages, history, waiting, ids = body["messages"], [], {}, set()
        for at, message in enumerate(messages):
            where, role = f"messages.{at}", message.get("role")
            require(role in _MESSAGES, f"{where}: no such role")
            require_fields(message, where, ("role", *_MESSAGES[role][0]), _MESSAGES[role][1])
            require(message.get("tool_calls") != [], f"{where}: tool_calls cannot be empty")
            require(message.get("tool_calls") or (message.get("content") or "").strip(), f"{where}: no content")
            # Chat templates of local models insist on these two.
            require(role != "system" or at == 0, f"{where}: the system message comes first")
            require(role == "tool" or not at or role != messages[at - 1]["role"], f"{where}: roles must alternate")
            answered, due = message.get("tool_call_id"), next(iter(waiting), None)
            require(answered == due, f"{where}: each tool call needs one tool message, next and in order")
            if role == "tool":
                history.append(Step(*waiting.pop(answered), message["content"]))
            for call in message.get("tool_calls", ()):
                require_fields(call, where, ("id", "type", "function"))
                require_fields(call["function"], where, ("name", "arguments"))
                require(isinstance(call["id"], str) and 0 < len(call["id"]) <= 40, f"{where}: bad id {call['id']!r}")
                require(call["id"] not in ids, f"{where}: tool call ids must be unique")
                require_name(call["function"]["name"], where)
                arguments = strict_json(call["function"]["arguments"], f"{where}: arguments")
                require(isinstance(arguments, dict), f"{where}: arguments must be an object")
                ids.add(call["id"])
                waiting[call["id"]] = call["function"]["name"], arguments
        require(not waiting, "messages: a tool call has no tool message")
        require(messages and messages[-1]["role"] in ("user", "tool"), "messages: must end with a user or a tool")
        first = {message["role"]: message.get("content") for message in reversed(messages)}
        require("user" in first, "messages: no user message")
        turns = sum(message["role"] == "assistant" for message in messages)
        names = [name for name, _ in tools]
        return Request(first.get("system", ""), names, first["user"], history, turns, body["model"], body, headers)

    def stream(self, say, body):
        yield chunk({"role": "assistant", "content": ""})
        yield from (chunk({"reasoning_content": piece}) for piece in pieces(say.thinking or ""))
        yield from (chunk({"content": piece}) for piece in pieces(say.text or ""))
        for index, call in enumerate(say.calls):
            function = {"name": call.tool, "arguments": ""}
            yield chunk({"tool_calls": [{"index": index, "id": call.id, "type": "function", "function": function}]})
            for piece in pieces(call.arguments):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        if say.broken == "overload":
            yield self.error(Fail(503, "Overloaded"))
        if say.broken:
            return
        yield chunk({}, "length" if say.stop == "cut" else say.stop or ("tool_calls" if say.calls else "stop"))
        if say.usage and body.get("stream_options", {}).get("include_usage"):
            usage = {"prompt_tokens": say.tokens, "completion_tokens": 10, "total_tokens": say.tokens + 10}
            usage["prompt_tokens_details"] = {"cached_tokens": say.tokens // 2}
            yield chunk({}) | {"choices": [], "usage": usage}
        yield "[DONE]"

    def frame(self, event):
        return f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n"

    def error(self, failure):
        kind = "invalid_request_error" if failure.status < 500 else "server_error"
        return {"error": {"message": failure.message, "type": kind, "param": None, "code": failure.code}}

    def overflow(self, tokens):
        return f"This model's maximum context length is {self.window} tokens, but your messages have {tokens}."


def chunk(delta, finish_reason=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 0, "model": "m", "choices": [choice]}
