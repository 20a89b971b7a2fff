"""Servers for other people's clients. They enforce no rules, and show adda's MCP tools under their own names."""

import json
import re
from dataclasses import replace

from wire.anthropic_server import AnthropicServer
from wire.exchange import Request, Step
from wire.openai_server import OpenAIServer
from wire.responses_server import ResponsesServer
from wire.server import text_of


class Lenient:
    """A call of "own:NAME" is one of the client's own tool."""

    tool_prefix: str

    def request(self, body, headers, system, tools, opening, calls, results):
        steps = [Step(calls[name][0].removeprefix(self.tool_prefix), calls[name][1], text) for name, text in results]
        names = [name.removeprefix(self.tool_prefix) for name in tools]
        return Request(system, names, opening, steps, len(steps), body["model"], body, headers)

    def stream(self, say, body):
        calls = [call._replace(tool=re.sub(".*own:", "", self.tool_prefix + call.tool)) for call in say.calls]
        return super().stream(replace(say, calls=calls), body)


class LenientAnthropic(Lenient, AnthropicServer):
    tool_prefix = "mcp__adda__"

    def read(self, body, headers):
        blocks = [block for each in body["messages"] if isinstance(each["content"], list) for block in each["content"]]
        calls = {block["id"]: (block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"}
        results = [(each["tool_use_id"], text_of(each["content"])) for each in blocks if each["type"] == "tool_result"]
        tools, opening = [tool["name"] for tool in body.get("tools", ())], text_of(body["messages"][0]["content"])
        return self.request(body, headers, text_of(body["system"]), tools, opening, calls, results)


class LenientChat(Lenient, OpenAIServer):
    tool_prefix = "adda_"

    def read(self, body, headers):
        def said(role):
            return [each for each in body["messages"] if each["role"] == role]

        made = [call for each in said("assistant") for call in each.get("tool_calls", ())]
        calls = {call["id"]: (call["function"]["name"], json.loads(call["function"]["arguments"])) for call in made}
        results = [(each["tool_call_id"], text_of(each["content"])) for each in said("tool")]
        system, opening = (text_of(said(role)[0]["content"]) for role in ("system", "user"))
        tools = [tool["function"]["name"] for tool in body.get("tools", ())]
        return self.request(body, headers, system, tools, opening, calls, results)


class LenientResponses(Lenient, ResponsesServer):
    """Codex puts a server's tools in a namespace, and may list them among the input."""

    tool_prefix = "mcp__adda."

    def read(self, body, headers):
        def items(key, *values):
            return [item for item in body["input"] if item.get(key) in values]

        listed = [tool for part in (body, *body["input"]) for tool in part.get("tools") or ()]
        tools = [inner.get("name", inner["type"]) for tool in listed for inner in tool.get("tools", [tool])]
        calls = {
            item["call_id"]: (item["name"], json.loads(item["arguments"])) for item in items("type", "function_call")
        }
        outputs = [(item["call_id"], text_of(item["output"])) for item in items("type", "function_call_output")]
        results = [(name, re.sub(r"(?s)^Wall time.*?Output:\s*", "", text)) for name, text in outputs]
        system, opening = (
            "\n".join(text_of(i["content"]) for i in items("role", r) if "content" in i) for r in ("developer", "user")
        )
        return self.request(body, headers, body.get("instructions", "") + system, tools, opening, calls, results)

    def _output(self, say):
        for item in super()._output(say):
            namespace, _, name = item.get("name", "").rpartition(".")
            yield item | ({"namespace": namespace, "name": name} if namespace else {})
