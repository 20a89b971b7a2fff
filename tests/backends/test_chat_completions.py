import json
import random

import pytest

from adda_backend_openai.chat.truncation import Count, is_truncated
from backends.rig import evaluate, evaluated, led, script
from wire.exchange import Fail, Raw, Say
from wire.openai_server import OpenAIServer, chunk

PROSE = "The beam must carry its load without yielding. "


def fragment(arguments, name="Evaluate", **fields):
    return chunk({"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]})


ONE, TWO = evaluate(1)[1], evaluate(2)[1]
TEXT = json.dumps(ONE)
DIALECTS = {
    "objects at one index": [fragment(ONE, index=0, id="a"), fragment(TWO, index=0, id="b")],
    "no index or id": [fragment(TEXT[:9]), fragment(TEXT[9:], None), fragment(json.dumps(TWO))],
    "repeated names": [
        fragment(TEXT[:9], index=0, id="a"),
        fragment(TEXT[9:], index=0, id="a"),
        fragment(TWO, index=1),
    ],
    "interleaved": [fragment(TEXT[:9], index=0), fragment(TWO, index=1), fragment(TEXT[9:], None, index=0)],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_calls_are_read_however_a_server_streams_them(chat, dialect):
    run, _ = chat.play(Raw([{"choices": None}, *DIALECTS[dialect], chunk(None, "stop")]))
    assert (run.status, evaluated(run)) == ("GATED", [1, 2])


@pytest.mark.parametrize("ending", [chunk({}, "error"), '{"choices": [{"del'])
def test_a_stream_that_ends_badly_is_asked_for_again(chat, ending):
    run, _ = chat.play(Raw([fragment(TWO), ending]), [evaluate(1)])
    assert (run.status, evaluated(run)) == ("GATED", [1])


def test_reasoning_goes_back_as_it_came(chat):
    parts = [{"text": "Try "}, {"text": "one."}, {"text": "", "signature": "signed"}]
    blocks = [*({"type": "reasoning.text", "index": 0} | part for part in parts), {"type": "reasoning.encrypted"}]
    routed = Raw([*(chunk({"reasoning_details": [block]}) for block in blocks), fragment(TWO), chunk({}, "stop")])
    _, requests = chat.play(Say([evaluate(1)], thinking="Near one."), routed)
    first, second = (message for message in requests[2].body["messages"] if message["role"] == "assistant")
    assert first["reasoning_content"] == "Near one."
    assert second["reasoning_details"] == [blocks[0] | {"text": "Try one.", "signature": "signed"}, blocks[-1]]


def test_a_server_that_refuses_its_own_reasoning_is_not_sent_it(chat):
    answer = script(Say([evaluate(1)], thinking="Near one."))
    with chat.serving(lambda r: Fail(400, "No reasoning_content") if "Near one." in str(r.body) else answer(r)):
        assert chat.execute().status == "GATED"


def test_a_server_that_refuses_to_be_asked_for_usage_is_not_asked(chat):
    answer = script([evaluate(1)])
    with chat.serving(lambda r: Fail(422, "Unknown: stream_options") if "stream_options" in r.body else answer(r)):
        assert evaluated(chat.execute()) == [1]


@pytest.mark.parametrize(
    ("reply", "fix"),
    [
        (Fail(400, "tiny does not support tools"), "--enable-auto-tool-choice"),
        (Fail(400, "the request exceeds the available context size, try increasing it"), "does not fit"),
        (Raw([{"error": {"code": 402, "message": "Insufficient credits"}}]), "Add credit"),
        (Say([evaluate(1)], stop="content_filter"), "content filter"),
    ],
)
def test_a_servers_own_troubles_are_explained(chat, reply, fix):
    with chat.serving(script(reply)) as server:
        run = chat.execute(base_url=server.url)
    assert (run.status, evaluated(run)) == ("FAILED", [])
    assert fix in run.reason


def test_a_truncated_opening_stops_the_run_and_names_the_setting(chat):
    (chat.study / "PROBLEM_STATEMENT.md").write_text(PROSE * 300)
    with OpenAIServer(script(Say([evaluate(1)], tokens=2050))) as server:
        run = chat.execute(backend="ollama", base_url=server.url)
    assert (run.status, evaluated(run)) == ("FAILED", [])
    assert "truncated" in run.reason
    assert "OLLAMA_CONTEXT_LENGTH" in run.reason


def test_a_history_that_is_truncated_later_starts_afresh(chat):
    truncated = Say([evaluate(2)], tokens=700)
    run, requests = chat.play([evaluate(0)], Say([evaluate(1)], PROSE * 100), truncated, truncated)
    assert (run.status, evaluated(run), requests[4].turns) == ("GATED", [0, 1], 0)


@pytest.mark.parametrize("tokens", [1, 100, 1000])
def test_a_constant_count_is_not_taken_for_truncation(chat, tokens):
    with chat.serving(script(*[Say([evaluate(x)], PROSE * 100, tokens=tokens) for x in range(4)])) as server:
        assert chat.execute().status == "GATED"
    assert [request.turns for request in led(server)] == list(range(6))


def first_alarm(seed, count):
    """The size of the prompt at which a seeded, growing conversation is first called truncated."""
    rng, earlier = random.Random(seed), []
    size = rng.randint(4000, 16000)
    for _ in range(60):
        now = Count(size, max(1, int(count(rng, size, earlier[-1].characters if earlier else 0))))
        if is_truncated(now, earlier):
            return size
        earlier.append(now)
        size += rng.randint(100, 3000)
    return None


HONEST = {
    "exact": lambda rng, size, before: size / 3.5,
    "varying by provider": lambda rng, size, before: size / rng.uniform(3.3, 4.1),
    "rounded": lambda rng, size, before: round(size / 4, -2),
    "uncached only": lambda rng, size, before: (size - before) / 4,
    "constant": lambda rng, size, before: 1200,
    "words, without the tools": lambda rng, size, before: (size - 3000) / 7,
}


@pytest.mark.parametrize("kind", HONEST)
def test_counts_of_whole_prompts_seldom_raise_an_alarm(kind):
    # A rough count can land on a window's size by chance.
    allowed = 5 if kind in ("uncached only", "words, without the tools") else 0
    assert sum(first_alarm(seed, HONEST[kind]) is not None for seed in range(200)) <= allowed


@pytest.mark.parametrize("kept", [lambda rng: 4098, lambda rng: 8192, lambda rng: rng.randint(7500, 8190)])
def test_a_full_window_is_noticed_before_a_third_of_the_prompt_is_lost(kept):
    for seed in range(200):
        size = first_alarm(seed, lambda rng, size, before: size / 4 if size / 4 <= 8192 else kept(rng))
        assert 8192 < size / 4 < 8192 * 1.5
