"""The servers really refuse what they say they do; otherwise the backends' tests would prove little."""

import json
import urllib.error
import urllib.request

import pytest

from wire.anthropic_server import AnthropicServer
from wire.openai_server import OpenAIServer

SCHEMA = {"type": "object", "properties": {"ids": {"type": "array", "items": {"type": "string"}}}}
CLAUDE = {
    "model": "m",
    "max_tokens": 9,
    "stream": True,
    "tools": [{"name": "T", "input_schema": SCHEMA}],
    "messages": [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": [{"type": "tool_use", "id": i, "name": "T", "input": {}} for i in "ab"]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": i, "content": i} for i in "ab"]},
    ],
}
CALLS = [{"id": i, "type": "function", "function": {"name": "T", "arguments": "{}"}} for i in "ab"]
OPENAI = {
    "model": "m",
    "stream": True,
    "tools": [{"type": "function", "function": {"name": "T", "parameters": SCHEMA}}],
    "messages": [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "tool_calls": CALLS},
        *({"role": "tool", "tool_call_id": i, "content": i} for i in "ab"),
    ],
}
VALID = {AnthropicServer: CLAUDE, OpenAIServer: OPENAI}
THINKING = '{"type": "thinking", "thinking": "Hm.", "signature": "forged"}, '


def post(server, text, key="k"):
    url = server.url.removesuffix(server.prefix) + server.path
    request = urllib.request.Request(url, text.encode(), {"anthropic-version": "2023-06-01", "x-api-key": key})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            response.read()
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


@pytest.mark.parametrize("kind", VALID)
def test_both_formats_give_the_same_view(kind):
    with kind(lambda request: "Fine.", key="k") as server:
        assert [post(server, json.dumps(VALID[kind]), key) for key in ("k", "")] == [200, 401]
    (request,) = server.requests
    assert (request.tools, request.opening, request.history) == (["T"], "Go.", [("T", {}, "a"), ("T", {}, "b")])


@pytest.mark.parametrize(
    ("kind", "old", "new", "complaint"),
    [
        (AnthropicServer, '"max_tokens": 9, ', "", "max_tokens"),
        (AnthropicServer, '"Go."', '" "', "blank"),
        (AnthropicServer, '"tool_use_id": "a"', '"tool_use_id": "b"', "in order"),
        (AnthropicServer, '"id": "a"', '"id": "a:0"', "bad id"),
        (AnthropicServer, '"b"', '"a"', "unique"),
        (AnthropicServer, '"input": {}', '"input": "{}"', "object"),
        (AnthropicServer, '{"type": "tool_use"', THINKING + '{"type": "tool_use"', "edited"),
        (AnthropicServer, '"T"', '"T T"', "bad name"),
        (OpenAIServer, '"arguments": "{}"', '"arguments": "{"', "not valid JSON"),
        (OpenAIServer, '"arguments": "{}"', '"arguments": "[NaN]"', "NaN"),
        (OpenAIServer, '"tool_call_id": "a"', '"tool_call_id": "b"', "in order"),
        (OpenAIServer, '"id": "a"', '"id": ""', "bad id"),
        (OpenAIServer, ', "items": {"type": "string"}', "", "needs items"),
        (OpenAIServer, '"Go."', '""', "no content"),
    ],
)
def test_a_broken_rule_gets_a_400_and_fails_the_test(kind, old, new, complaint):
    statuses = []
    with pytest.raises(AssertionError, match=complaint), kind(lambda request: "Fine.") as server:
        statuses.append(post(server, json.dumps(VALID[kind]).replace(old, new)))
    assert statuses == [400]
