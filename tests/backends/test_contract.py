"""Every backend that needs no large runtime, against the suite that plugin authors get."""

from contextlib import contextmanager, nullcontext

import pytest

from adda.testing import BackendContract, ModelContract
from wire.anthropic_server import AnthropicServer
from wire.openai_server import OpenAIServer
from wire.responses_server import ResponsesServer


class OverTheWire(ModelContract):
    seconds = 1

    @contextmanager
    def standing_in(self, model):
        with self.server(model) as server, pytest.MonkeyPatch.context() as patch:
            if self.prefix:
                patch.setenv(f"{self.prefix}_API_KEY", "loopback")
                patch.setenv(f"{self.prefix}_BASE_URL", server.url)
            overrides = {} if self.prefix else {"base_url": server.url}
            yield {"backend": self.backend, "model": "m", "overrides": overrides}


class TestClaude(OverTheWire):
    backend, server, prefix = "claude", AnthropicServer, "ANTHROPIC"


class TestOpenAI(OverTheWire):
    backend, server, prefix = "openai", ResponsesServer, "OPENAI"


class TestOpenRouter(OverTheWire):
    backend, server, prefix = "openrouter", OpenAIServer, "OPENROUTER"


class TestOllama(OverTheWire):
    backend, server, prefix = "ollama", OpenAIServer, None


class TestVllm(OverTheWire):
    backend, server, prefix = "vllm", OpenAIServer, None


class TestAutopilot(BackendContract):
    graph = "default"

    def standing_in(self, model):
        return nullcontext({"backend": "autopilot", "runtime": {"pipeline_deliverable": False}})
