"""OpenAI itself. The server refuses a request that would be stored, or whose reasoning is not replayed as it came."""

import pytest

from backends.rig import evaluate, evaluated, script
from wire.exchange import Call, Raw, Say
from wire.openai_server import OpenAIServer


def test_reasoning_and_phases_are_replayed_beside_the_repaired_calls(openai):
    run, requests = openai.play(Say([Call(*evaluate(1), ""), ("Evaluate", '{"des')], "Trying.", thinking="Near 1."))
    _, reasoning, message, first, second, *_ = requests[-1].body["input"]
    assert (run.status, reasoning["type"], message["phase"]) == ("GATED", "reasoning", "commentary")
    assert (first["call_id"], second["arguments"]) == ("adda00000", "{}")
    assert len({request.body["prompt_cache_key"] for request in requests}) == 1


@pytest.mark.parametrize(
    ("reply", "fix"),
    [
        (Say([evaluate(1)], stop="content_filter"), "content filter"),
        (Raw([{"type": "error", "code": "insufficient_quota", "message": "Out."}]), "Add credit"),
        (Raw([{"type": "error", "code": "context_length_exceeded", "message": "Too much."}]), "larger window"),
        (Raw([{"type": "response.failed", "response": {"error": {"code": "bio_policy", "message": "No"}}}]), "Reword"),
    ],
)
def test_errors_inside_a_stream_are_explained(openai, reply, fix):
    run, requests = openai.play(reply)
    assert (run.status, evaluated(run), len(requests)) == ("FAILED", [], 1)
    assert fix in run.reason


def test_a_gateway_without_the_responses_api_is_reached_through_base_url(openai, monkeypatch):
    with OpenAIServer(script(), key="gateway") as server:
        monkeypatch.setenv("OPENAI_API_KEY", "gateway")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert "as `base_url`" in openai.execute().reason
        assert openai.execute(base_url=server.url).status == "GATED"
    assert server.requests[0].body["store"] is False
