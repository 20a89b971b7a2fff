import json

import pytest

from adda import StudyError
from backends.rig import evaluate, evaluated, led, script
from wire.anthropic_server import AnthropicServer
from wire.exchange import Call, Fail, Raw, Say
from wire.openai_server import OpenAIServer


def test_the_default_model_is_called_with_caching_at_the_configured_server(claude):
    with claude.serving(script()) as unused, AnthropicServer(script()) as server:
        run = claude.execute(model=None, base_url=server.url)
    assert (run.status, unused.seen) == ("GATED", [])
    assert server.requests[0].model == "claude-haiku-4-5-20251001"
    body = server.requests[0].body
    assert body["cache_control"] == body["system"][0]["cache_control"] == {"type": "ephemeral"}


def test_thinking_is_replayed_unedited_beside_the_repaired_calls(claude):
    said = Say([Call(*evaluate(1), ""), ("Evaluate", '{"des')], "Trying.", thinking="The optimum may be at 1.")
    run, requests = claude.play(said, Say([evaluate(0)], thinking=""))
    thinking, text, first, second = requests[-1].body["messages"][1]["content"]
    assert run.status == "GATED"
    assert (thinking["thinking"], text["text"]) == ("The optimum may be at 1.", "Trying.")
    assert (first["input"], second["input"]) == (evaluate(1)[1], {})
    assert requests[-1].body["messages"][3]["content"][0]["type"] == "thinking"


def test_blocks_that_come_whole_are_kept(claude):
    blocks = [
        {"type": "redacted_thinking", "data": "opaque"},
        {"type": "tool_use", "id": "t1", "name": "Evaluate", "input": evaluate(1)[1]},
    ]
    events = [{"type": "content_block_start", "index": i, "content_block": block} for i, block in enumerate(blocks)]
    run, requests = claude.play(Raw([*events, {"type": "message_delta", "delta": {"stop_reason": "tool_use"}}]))
    assert (evaluated(run), requests[1].body["messages"][1]["content"]) == ([1], blocks)


@pytest.mark.parametrize(
    ("stop", "outcome", "designs", "turns_kept"),
    [
        ("end_turn", "GATED", [0, 1, 2], 3),
        ("stop_sequence", "GATED", [0, 1, 2], 3),
        ("pause_turn", "GATED", [0, 1, 2], 3),
        ("schema_enforcement_failed", "GATED", [0, 1], 2),
    ],
)
def test_stop_reasons(claude, stop, outcome, designs, turns_kept):
    run, requests = claude.play([evaluate(0)], [evaluate(1)], Say([evaluate(2)], stop=stop))
    assert (run.status, evaluated(run), requests[3].turns) == (outcome, designs, turns_kept)


def test_a_reply_that_fills_the_window_is_not_run_and_the_agent_starts_afresh(claude):
    full = Say([evaluate(2)], stop="model_context_window_exceeded")
    run, requests = claude.play([evaluate(0)], [evaluate(1)], full, full)
    assert (run.status, evaluated(run), requests[4].turns) == ("GATED", [0, 1], 0)


def test_a_refusal_fails_the_run_and_its_calls_are_not_run(claude):
    run, _ = claude.play(Say([evaluate(1)], stop="refusal"))
    assert (run.status, evaluated(run)) == ("FAILED", [])
    assert "declined" in run.reason


def test_an_empty_account_is_named_as_the_cause(claude):
    assert "Add credit" in claude.play(Fail(400, "Your credit balance is too low."))[0].reason


def test_a_token_does_as_well_as_a_key(claude, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "a-token")
    with claude.serving(script(), key="a-token"):
        assert claude.execute().status == "GATED"


def test_a_login_profile_does_as_well_as_a_key_and_a_missing_one_is_named(claude, monkeypatch, tmp_path):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("ANTHROPIC_PROFILE", "work")
    files = {
        "configs": {"authentication": {"type": "user_oauth"}},
        "credentials": {"type": "oauth_token", "access_token": "from-login"},
    }
    with claude.serving(script(), key="from-login"):
        with pytest.raises(StudyError, match=r"(?s)work.*--backend autopilot"):
            claude.execute()
        for folder, content in files.items():
            (tmp_path / folder).mkdir()
            (tmp_path / folder / "work.json").write_text(json.dumps(content))
            (tmp_path / folder / "work.json").chmod(0o600)
        assert claude.execute().status == "GATED"
        with AnthropicServer(script()) as stranger:
            assert claude.execute(base_url=stranger.url).status == "GATED"
    assert "from-login" not in str(stranger.seen)


def test_nodes_put_an_agent_on_another_backend(claude):
    with claude.serving(script()) as hosted, OpenAIServer(script([evaluate(1)])) as local:
        run = claude.execute(nodes={"lead": {"backend": "ollama", "model": "small", "base_url": local.url}})
    assert (run.status, evaluated(run)) == ("GATED", [1])
    assert [request.model for request in led(local)] == ["small"] * 3
    assert ["Verdict" in request.tools for request in hosted.requests] == [True]
