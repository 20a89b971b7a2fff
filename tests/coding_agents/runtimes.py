"""The real runtimes against loopback model servers. `make test-coding-agents` installs them and runs this file."""

import json
import socket
import time
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import pytest

from adda import AgenticRun, StudyError
from adda.testing import ModelContract, make_study
from backends.rig import DONE, GRAPH, evaluate, script
from wire.exchange import Fail
from wire.lenient import LenientAnthropic, LenientChat, LenientResponses


def setup_module():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these only where there is no network"


class RuntimeContract(ModelContract):
    seconds = 25
    model = None

    @contextmanager
    def standing_in(self, model):
        with self.server(model) as server, TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
            for name, value in {"HOME": home, **self.pointing_at(server.url, home)}.items():
                patch.setenv(name, value)
            self.served = server
            yield {"backend": self.backend, "model": self.model}

    def play(self, folder, answer, **study):
        with self.standing_in(answer) as chosen:
            return AgenticRun(make_study(folder, **study), graph=GRAPH, quiet=True, **chosen).execute()

    def test_a_file_that_a_task_mentions_is_not_attached(self, tmp_path):
        lead = script([("Delegate", {"target": "helper", "intent": f"See @{tmp_path}/workspace/evaluator.py now."})])
        run = self.play(tmp_path, lambda request: [("Report", DONE[1])] if "Report" in request.tools else lead(request))

        assert run.record.delegations["D001"].state == "finished"
        assert not any("def evaluate" in json.dumps(request.body) for request in self.served.requests)

    def test_its_own_shell_cannot_be_called(self, tmp_path):
        command = f"touch {tmp_path}/escaped"
        shells = [(f"own:{name}", {"command": command, "cmd": command}) for name in ("Bash", "bash", "exec_command")]

        assert self.play(tmp_path, script(*([shell] for shell in shells))).status == "GATED"
        assert not (tmp_path / "escaped").exists()

    def test_usage_is_counted_when_the_model_signs_off(self, tmp_path):
        def answer(request):
            over = request.history and request.history[-1].result.startswith(("Recorded", "The run is closed"))
            return "Finished." if over else script()(request)

        assert self.play(tmp_path, answer).record.outcome.usage["input_tokens"] > 1000

    def test_a_billing_error_fails_the_run_with_its_cause(self, tmp_path):
        run = self.play(tmp_path, lambda _: Fail(400, "Your credit balance is too low"))

        assert (run.status, "balance is too low" in run.reason) == ("FAILED", True), run.reason

    def test_a_tool_may_take_minutes(self, tmp_path):
        began, code = time.monotonic(), "import time\nevaluate = lambda x1, x2: time.sleep(150) or 7"
        run = self.play(tmp_path, script([evaluate(1)]), code=code)

        assert (run.status, time.monotonic() - began > 150) == ("GATED", True)
        assert any("y=7" in request.history[0].result for request in self.served.requests if request.history)


class TestClaudeCode(RuntimeContract):
    backend, server = "claude_code", LenientAnthropic

    def pointing_at(self, url, home):
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "loopback"}


class TestCodex(RuntimeContract):
    backend, server = "codex", LenientResponses
    own_tools = ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")

    def pointing_at(self, url, home):
        return {"OPENAI_BASE_URL": url, "CODEX_API_KEY": "loopback"}


class TestOpenCode(RuntimeContract):
    backend, server, model = "opencode", LenientChat, "loopback/m"

    def pointing_at(self, url, home):
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {"m": {}}}
        with open(f"{home}/opencode.json", "w") as file:
            json.dump({"provider": {"loopback": provider}, "permission": {"bash": "allow"}}, file)
        return {"OPENCODE_CONFIG": file.name}


@pytest.mark.parametrize(("backend", "fix"), [("claude_code", "claude auth login"), ("codex", "codex login")])
def test_with_no_login_the_run_is_refused(study, backend, fix):
    with pytest.raises(StudyError, match=fix):
        AgenticRun(study, backend=backend).execute()
