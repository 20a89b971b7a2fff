"""What models get wrong, through each wire format. The servers fail a test whose history is not valid."""

from itertools import pairwise

import pytest

from adda import Agent, Graph, tool
from backends.rig import DONE, evaluate, evaluated, script, status
from wire.exchange import Call, Hang, Say


def test_each_request_only_adds_to_the_one_before(rig):
    _, requests = rig.play([evaluate(0)], "Let me think.", [evaluate(1)])
    assert len(requests) == 5
    key = "input" if rig.backend == "openai" else "messages"
    for before, after in pairwise(requests):
        assert after.body | {key: after.body[key][: len(before.body[key])]} == before.body


def test_arguments_that_are_cut_off_are_not_run(rig):
    cut = ("Evaluate", '{"designs": [{"x1": 3, "x2": -2}')
    run, requests = rig.play([evaluate(0), cut], Say([evaluate(1), evaluate(4)], stop="cut"))
    assert (run.status, evaluated(run)) == ("GATED", [0, 1])
    _, labelled_whole, _, labelled_cut = requests[2].history
    assert labelled_whole.result.startswith("ERROR:")
    assert "not a complete JSON object" in labelled_whole.result
    assert "cut off" in labelled_cut.result


def test_empty_repeated_and_odd_ids_each_get_one_result(rig):
    ids = ["", "adda00002", "", "same", "same", "functions.Evaluate:0"]
    run, requests = rig.play([Call(*evaluate(x), id) for x, id in enumerate(ids)], [Call(*evaluate(-1), "same")])
    assert evaluated(run) == [0, 1, 2, 3, 4, 5, -1]
    assert all(f"E{n}" in step.result for n, step in enumerate(requests[2].history, 1))


def test_loose_arguments_are_normalised_and_then_validated(rig):
    calls = [
        ("Evaluate", {"designs": '[{"x1": 1, "x2": -2}]'}),
        ("Query", ""),
        ("Evaluate", ""),
        ("Evaluate", "[1]"),
        ("Evaluate", '{"designs": [{"x1": NaN, "x2": 1e999}]}'),
        ("no such tool!", {}),
        ("", {}),
    ]
    run, requests = rig.play(calls)
    assert (run.status, evaluated(run)) == ("GATED", [1])
    assert [step.result.startswith("ERROR:") for step in requests[1].history] == [False] * 2 + [True] * 5


def test_empty_and_unsendable_replies_leave_a_valid_history(rig):
    blank = Say([evaluate(1)], text=" \n")
    run, requests = rig.play("", Say(thinking="Hm."), blank, Say(thinking="Hm", stop="cut"), "half a pair: \ud83d")
    assert (run.status, evaluated(run), requests[-1].turns) == ("GATED", [1], 6)


def test_a_file_name_that_is_not_utf8_can_be_shown_to_the_model(rig):
    @tool
    def List() -> str:
        """Name the files."""
        return b"caf\xe9.csv".decode(errors="surrogateescape")

    with rig.serving(script([("List", {})])) as server:
        rig.execute(Graph("solo", [Agent("lead", "Lead.", (List,))], "lead"))
    assert server.requests[1].history[0].result == "caf?.csv"


def test_calls_written_as_text_are_corrected_and_then_stop_the_run(rig):
    run, requests = rig.play(*['<tool_call>{"name": "Query", "arguments": {}}</tool_call>'] * 9)
    assert (run.status, len(requests)) == ("FAILED", 4)
    assert "text is not read as a call" in str(requests[1].body)
    assert "without tool support" in run.reason


def test_two_dones_in_one_turn_do_not_close_the_run(rig):
    run, requests = rig.play([evaluate(1)], [DONE, DONE])
    assert run.status == "GATED"
    assert "Not run" in requests[2].history[-1].result


def test_a_history_that_outgrows_the_window_starts_afresh_from_the_record(rig):
    run, requests = rig.play([evaluate(0)], Say([evaluate(1)], "On and on. " * 2000), window=5000)
    assert (run.status, evaluated(run)) == ("GATED", [0, 1])
    assert requests[2].history == []
    assert "E2" in requests[2].opening
    assert "CONTEXT_OVERFLOW" in (run.run_dir / "debug" / "diagnostics.jsonl").read_text()


def test_an_agent_that_starts_afresh_keeps_its_own_summary(rig):
    @tool
    def Dump() -> str:
        """Say a lot."""
        return "Many words. " * 900

    moves = [evaluate(0)], [("Dump", {})] * 3, "x1 = 0 was too low."
    with rig.serving(script(*moves), window=5000) as server:
        rig.execute(Graph("solo", [Agent("lead", "Lead.", ("Evaluate", Dump))], "lead"))
    asked, afresh = server.requests[2:4]
    assert "about to be cleared" in asked.history[-1].result
    assert (afresh.history, "x1 = 0 was too low." in afresh.opening, "E1" in afresh.opening) == ([], True, True)


def test_an_agent_whose_every_reply_overflows_is_not_restarted_for_ever(rig):
    run, requests = rig.play(*[Say([("Query", {})], "On and on. " * 2000)] * 9, window=5000)
    assert (run.status, len(requests)) == ("FAILED", 3)
    assert "does not fit" in run.reason


def test_an_opening_that_does_not_fit_fails_with_the_fix(rig):
    run, _ = rig.play(window=100)
    assert run.status == "FAILED"
    assert "does not fit" in run.reason
    assert "larger window" in run.reason


def test_a_server_that_always_hangs_ends_the_run_at_the_model_timeout(rig):
    with rig.serving(script(*[Hang()] * 9)):
        run = rig.execute(**{"runtime.model_timeout": 0.3})
    assert run.status == "FAILED"
    assert "runtime.model_timeout" in run.reason


def test_input_tokens_include_the_cached_ones(rig):
    with rig.serving(script(*[Say([DONE], tokens=1000)] * 2)):
        run = rig.execute(Graph("solo", [Agent("lead", "Lead.")], "lead"))
    usage = status(run)["usage"]
    assert (usage["calls"], usage["input_tokens"], usage["cached_tokens"]) == (2, 2000, 1000)


@pytest.mark.parametrize("figures", [{"usage": False}, {"tokens": 0}])
def test_missing_usage_is_unknown_and_never_zero(rig, figures):
    run, _ = rig.play(Say([evaluate(1)], **figures))
    usage = status(run)["usage"]
    assert (run.status, usage["input_tokens"], usage["cached_tokens"]) == ("GATED", None, None)
