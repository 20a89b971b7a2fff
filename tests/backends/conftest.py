import pytest

from backends.rig import Rig
from wire.anthropic_server import AnthropicServer
from wire.openai_server import OpenAIServer


@pytest.fixture
def claude(tmp_path, monkeypatch):
    return Rig("claude", AnthropicServer, "ANTHROPIC", tmp_path, monkeypatch)


@pytest.fixture
def openai(tmp_path, monkeypatch):
    return Rig("openai", OpenAIServer, "OPENAI", tmp_path, monkeypatch)


@pytest.fixture(params=["claude", "openai"])
def rig(request):
    return request.getfixturevalue(request.param)
