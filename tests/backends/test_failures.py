"""Trouble with the service: before a run, where it costs nothing, and during one."""

import socket
import subprocess
import sys

import pytest

from adda import StudyError
from backends.rig import KEY, evaluate, evaluated, script
from wire.exchange import Fail, Say


def refusal(rig, **overrides):
    with pytest.raises(StudyError) as refused:
        rig.execute(**overrides)
    assert not (rig.study / "runs").exists()
    return str(refused.value)


def test_no_credentials_refuses_the_run_and_names_autopilot(rig, monkeypatch):
    monkeypatch.delenv(rig.key_variable)
    with rig.serving(script()) as server:
        message = refusal(rig)
    assert rig.key_variable in message
    assert "--backend autopilot" in message
    assert server.seen == []


def test_a_rejected_key_refuses_the_run_without_showing_it(rig):
    with rig.serving(script(), key="another") as server:
        message = refusal(rig)
    assert "401" in message
    assert rig.key_variable in message
    assert KEY not in message
    assert (len(server.seen), server.requests) == (1, [])


def test_a_pasted_key_works_with_a_line_break_and_is_refused_with_curly_quotes(rig, monkeypatch):
    with rig.serving(script(), key=KEY):
        monkeypatch.setenv(rig.key_variable, f"\u201c{KEY}\u201d")
        assert "curly quote" in refusal(rig)
        monkeypatch.setenv(rig.key_variable, f"{KEY}\r\n")
        assert rig.execute().status == "GATED"


def test_a_server_that_is_not_listening_refuses_the_run(rig):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        message = refusal(rig, base_url=f"http://me:hunter2@{address}")
    assert f"could not reach http://{address}" in message
    assert "hunter2" not in message


def test_a_base_url_with_no_scheme_is_refused(rig):
    with rig.serving(script()) as server:
        assert "Write it in full" in refusal(rig, base_url=server.url.removeprefix("http://"))


@pytest.mark.parametrize("models", [403, "garbage", "drop"])
def test_a_server_need_not_list_its_models(rig, models):
    assert rig.play(models=models)[0].status == "GATED"


def test_streams_that_always_break_fail_the_run(rig, monkeypatch):
    monkeypatch.setattr("adda.agents.asking._LONGEST_PAUSE", 0)
    run, requests = rig.play(*[Say([evaluate(4)], broken="overload")] * 9)
    assert (run.status, len(requests), evaluated(run)) == ("FAILED", 6, [])
    assert "Overloaded" in run.reason


def test_an_outage_is_waited_out_but_not_at_the_start_of_a_run(rig):
    assert rig.play(*[Fail(529)] * 8)[0].status == "FAILED"
    run, _ = rig.play([evaluate(1)], *[Fail(529)] * 8)
    assert (run.status, evaluated(run)) == ("GATED", [1])


@pytest.mark.parametrize("after", ["86400", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_pause_that_would_pass_the_deadline_is_not_waited_for(claude, after):
    run, requests = claude.play(Fail(429, retry_after=after))
    assert (run.status, len(requests)) == ("FAILED", 1)
    assert "runtime.model_timeout" in run.reason


def test_an_empty_account_is_not_taken_for_a_rate_limit(openai):
    run, requests = openai.play(Fail(429, "You exceeded your current quota.", code="insufficient_quota"))
    assert (run.status, len(requests)) == ("FAILED", 1)
    assert "Add credit" in run.reason


@pytest.mark.parametrize(
    ("code", "tries", "fix"),
    [(401, 1, "valid key"), (402, 1, "Add credit"), (400, 1, "`model`"), (500, 20, "later")],
)
def test_a_lasting_error_fails_the_run_with_its_cause_and_fix_but_no_key(rig, code, tries, fix):
    run, requests = rig.play([evaluate(1)], *[Fail(code, f"No good: {KEY}")] * 30)
    assert (run.status, len(requests), evaluated(run)) == ("FAILED", 1 + tries, [1])
    assert f"HTTP {code}" in run.reason
    assert "No good" in run.reason
    assert fix in run.reason
    assert not any(KEY.encode() in path.read_bytes() for path in run.run_dir.rglob("*") if path.is_file())


def test_loading_the_plugins_imports_no_sdk():
    code = (
        "import sys, adda_backend_claude.plugin as c, adda_backend_openai.plugin as o\n"
        "print(*(b.name for b in c.adda_backends() + o.adda_backends()), {'anthropic', 'openai'} & set(sys.modules))"
    )
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert output == "claude openai openrouter ollama vllm set()\n"
