"""OpenAI's Responses API, with nothing stored. Field names follow the openai SDK's types."""

import json

from wire.exchange import Request, Step
from wire.openai_server import OpenAIServer
from wire.rules import require, require_fields, require_name, require_tools, strict_json
from wire.server import pieces, text_of

_OPTIONAL = ("instructions", "tools", "stream", "max_output_tokens", "prompt_cache_key")
_ITEMS = {
    "message": (("role", "content"), ("id", "status", "phase")),
    "reasoning": (("id", "summary", "encrypted_content"), ("content", "status")),
    "function_call": (("call_id", "name", "arguments"), ("id", "status")),
    "function_call_output": (("call_id", "output"), ()),
}


class ResponsesServer(OpenAIServer):
    path = "/v1/responses"
    needs_key = True

    def read(self, body, headers):
        require_fields(body, "body", ("model", "input", "store"), _OPTIONAL)
        require(body["store"] is False, "store: must be false")
        require(body.get("max_output_tokens", 16) >= 16, "max_output_tokens: at least 16")
        for tool in body.get("tools", ()):
            require_fields(tool, "tools", ("type", "name", "parameters", "strict"), ("description",))
            require(tool["strict"] is False, "tools: these schemas are not valid in strict mode")
        require_tools([(tool["name"], tool["parameters"]) for tool in body.get("tools", ())])
        items, waiting, ids = body["input"], set(), set()
        for at, item in enumerate(items):
            where, kind = f"input.{at}", item.get("type", "message")
            require(kind in _ITEMS, f"{where}: no such type")
            require_fields(item, where, _ITEMS[kind][0], ("type", *_ITEMS[kind][1]))
            if kind == "reasoning":
                require(item["encrypted_content"] == f"sealed {item['id']}", f"{where}: cannot be decrypted")
                following = items[at + 1].get("id", "") if at + 1 < len(items) else ""
                require(following.startswith(("fc_", "msg_")), f"{where}: reasoning without its following item")
            elif kind == "function_call":
                require(0 < len(item["call_id"]) <= 64 and item["call_id"] not in ids, f"{where}: bad call_id")
                require_name(item["name"], where)
                require(isinstance(strict_json(item["arguments"], where), dict), f"{where}: not an object")
                ids.add(item["call_id"])
                waiting.add(item["call_id"])
            elif kind == "function_call_output":
                require(item["call_id"] in waiting, f"{where}: no call for this output")
                waiting.remove(item["call_id"])
        require(not waiting, "input: a call has no output")
        return self.view(body, headers)

    def view(self, body, headers):
        items = body["input"]
        calls = {item["call_id"]: item for item in items if item.get("type") == "function_call"}
        history = [
            Step(call["name"], json.loads(call["arguments"]), text_of(item["output"]))
            for item in items
            if item.get("type") == "function_call_output" and (call := calls[item["call_id"]])
        ]
        asked = [item.get("role") == "user" or item.get("type") == "function_call_output" for item in items]
        # A reply that was empty leaves nothing between two user messages.
        turns = sum(asked[at] and (not asked[at - 1] or "role" in items[at]) for at in range(1, len(items)))
        opening = next(text_of(item["content"]) for item in items if item.get("role") == "user")
        tools = [tool["name"] for tool in body.get("tools", ())]
        return Request(body.get("instructions", ""), tools, opening, history, turns, body["model"], body, headers)

    def stream(self, say, body):
        response = {"id": "resp_1", "object": "response", "model": body["model"], "output": []}
        yield {"type": "response.created", "response": response | {"status": "in_progress"}}
        items = list(self._output(say))
        for index, item in enumerate(items):
            begun = item | {key: "" for key in ("arguments", "encrypted_content") if key in item}
            yield {"type": "response.output_item.added", "output_index": index, "item": begun}
            for piece in pieces(item.get("arguments", "")):
                yield {"type": "response.function_call_arguments.delta", "item_id": item["id"], "delta": piece}
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        if say.broken == "overload":
            error = {"code": "server_error", "message": "Overloaded"}
            yield {"type": "response.failed", "response": response | {"status": "failed", "error": error}}
        if say.broken:
            return
        response |= {"output": items, "status": "incomplete" if say.stop else "completed"}
        if say.stop:
            response["incomplete_details"] = {"reason": "max_output_tokens" if say.stop == "cut" else say.stop}
        if say.usage:
            response["usage"] = {"input_tokens": say.tokens, "output_tokens": 10, "total_tokens": say.tokens + 10}
            response["usage"]["input_tokens_details"] = {"cached_tokens": say.tokens // 2}
        yield {"type": f"response.{response['status']}", "response": response}

    def _output(self, say):
        if say.thinking is not None:
            name = f"rs_{self._id()}"
            yield {"type": "reasoning", "id": name, "summary": [], "encrypted_content": f"sealed {name}"}
        if say.text is not None:
            message = {"type": "message", "id": f"msg_{self._id()}", "role": "assistant", "status": "completed"}
            content = [{"type": "output_text", "text": say.text, "annotations": []}]
            yield message | {"content": content, "phase": "commentary" if say.calls else "final_answer"}
        for call in say.calls:
            fields = {"call_id": call.id, "name": call.tool, "arguments": call.arguments}
            yield {"type": "function_call", "id": f"fc_{self._id()}", "status": "completed", **fields}

    def frame(self, event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
