"""Cost, `budget_usd`, and graphs that mix backends."""

import pytest

from adda import StudyError
from backends.rig import DONE, evaluate, script, status
from wire.exchange import Fail, Say
from wire.openai_server import OpenAIServer

DEAR = {"prices": {"m": {"input": 10, "output": 10}}}


def used(run, key):
    return sum(event.data[key] or 0 for event in run.record.events if event.kind == "usage")


def test_a_listed_model_is_priced_and_an_unlisted_one_is_unknown(claude):
    with claude.serving(script([evaluate(1)])):
        listed, unlisted = claude.execute(model="claude-haiku-4-5-20251001"), claude.execute()
    read, written = used(listed, "cached_tokens"), used(listed, "cache_write_tokens")
    fresh = used(listed, "input_tokens") - read - written

    assert status(listed)["usage"]["cost_usd"] == pytest.approx(
        (fresh + 0.1 * read + 1.25 * written + 5 * used(listed, "output_tokens")) / 1e6
    )
    assert status(unlisted)["usage"]["cost_usd"] is None


def test_the_config_gives_a_price(chat):
    with chat.serving(script([evaluate(1)])):
        run = chat.execute(**DEAR)

    assert status(run)["usage"]["cost_usd"] == pytest.approx(
        (used(run, "input_tokens") + used(run, "output_tokens")) / 1e5
    )


def test_a_budget_is_refused_for_an_unpriced_model(chat):
    with chat.serving(script()) as server, pytest.raises(StudyError, match=r"no price is known.*prices:"):
        chat.execute(budget_usd=1)
    assert not server.requests


def test_a_worker_that_never_stops_is_stopped_with_enough_left_to_close(rig):
    def answer(request):
        if "Report" in request.tools:
            return [("Query", {})] if request.history else [evaluate(1)]
        first = [("Delegate", {"target": "helper", "intent": "Go."})]
        return script()(request) if request.history or "Verdict" in request.tools else first

    with rig.serving(answer):
        run = rig.execute(budget_usd=1, **DEAR)

    assert (run.status, run.record.delegations["D001"].state) == ("GATED", "failed")
    assert 0.8 < status(run)["usage"]["cost_usd"] <= 1


@pytest.mark.parametrize("reply", [[("Query", {})], Say([("Query", {})], usage=False)])
def test_a_lead_that_never_stops_ends_ungated_and_more_budget_resumes_it(chat, reply):
    with chat.serving(lambda _: reply) as server:
        run = chat.execute(budget_usd=0.3, **DEAR)

    assert (run.status, "budget_usd" in run.reason) == ("UNGATED", True)
    assert 0 < sum(len(str(request.body)) / 4e5 for request in server.requests) <= 0.3
    assert all(request.body["max_tokens"] <= 16_000 for request in server.requests)
    with chat.serving(script()):
        assert chat.execute(resume=True, budget_usd=1, **DEAR).status == "GATED"


def test_a_request_that_was_turned_away_costs_nothing(chat):
    with chat.serving(script(*[Fail(429)] * 5, [evaluate(1)])):
        assert chat.execute(budget_usd=0.3, **DEAR).status == "GATED"


def test_a_local_worker_and_a_hosted_lead_each_get_only_their_own_calls(claude):
    def work(request):
        return [("Report", DONE[1])] if request.history else [evaluate(1)]

    lead = script([("Delegate", {"target": "helper", "intent": "Go."})])
    with OpenAIServer(work) as local, claude.serving(lead) as hosted:
        run = claude.execute(nodes={"helper": {"backend": "ollama", "model": "small", "base_url": local.url}})

    assert (run.status, status(run)["reviewed_by"]) == ("GATED", "claude/m")
    assert {request.model for request in local.requests} == {"small"}
    assert not any("Report" in request.tools for request in hosted.requests)
