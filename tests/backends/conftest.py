import pytest

from backends.rig import Rig
from wire.anthropic_server import AnthropicServer
from wire.openai_server import OpenAIServer
from wire.responses_server import ResponsesServer


@pytest.fixture
def claude(tmp_path, monkeypatch):
    return Rig("claude", AnthropicServer, "ANTHROPIC", tmp_path, monkeypatch)


@pytest.fixture
def openai(tmp_path, monkeypatch):
    return Rig("openai", ResponsesServer, "OPENAI", tmp_path, monkeypatch)


@pytest.fixture
def chat(tmp_path, monkeypatch):
    return Rig("openrouter", OpenAIServer, "OPENROUTER", tmp_path, monkeypatch)


@pytest.fixture(params=["claude", "openai", "chat"])
def rig(request):
    return request.getfixturevalue(request.param)
