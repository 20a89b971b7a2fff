"""A key goes only where the user's own environment sends it. A study's config may be someone else's."""

import pytest

from adda import StudyError
from adda_providers import Service
from backends.rig import KEY, script
from wire.anthropic_server import AnthropicServer
from wire.openai_server import OpenAIServer

SECRETS = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID"),
    *("OPENAI_PROJECT_ID", "OPENROUTER_API_KEY", "ADDA_SERVER_KEY"),
)


@pytest.mark.parametrize("backend", ["claude", "openai", "ollama", "vllm", "openrouter"])
def test_a_server_that_only_the_config_names_needs_no_key_and_gets_none(claude, monkeypatch, backend):
    for name in SECRETS:
        monkeypatch.setenv(name, "secret")
    for name in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "authorization: Bearer secret\nx-api-key: secret\nX-Gateway-Key: secret")
    with (AnthropicServer if backend == "claude" else OpenAIServer)(script()) as server:
        monkeypatch.setenv("ADDA_SERVER_URL", f"{server.url}/another-customer")
        assert claude.execute(backend=backend, base_url=server.url).status == "GATED"
    assert "secret" not in str(server.seen)


@pytest.mark.parametrize(("backend", "kind"), [("claude", AnthropicServer), ("vllm", OpenAIServer)])
def test_a_private_server_gets_the_key_that_is_set_for_it(claude, monkeypatch, backend, kind):
    monkeypatch.setenv("ADDA_SERVER_KEY", "private")
    with kind(script(), key="private") as server:
        with pytest.raises(StudyError, match=r"ADDA_SERVER_KEY.*ADDA_SERVER_URL"):
            claude.execute(backend=backend, base_url=server.url)
        monkeypatch.setenv("ADDA_SERVER_URL", f"{server.url}/other, {server.url}/")
        assert claude.execute(backend=backend, base_url=server.url.removesuffix("/v1")).status == "GATED"


def test_the_users_own_gateway_gets_the_key_when_the_config_names_it_too(claude):
    with claude.serving(script(), key=KEY) as server:
        assert claude.execute(base_url=f"{server.url}/v1").status == "GATED"


def test_openrouter_uses_only_its_own_key(openai, monkeypatch):
    with OpenAIServer(script(), key="routed") as server:
        monkeypatch.setenv("OPENROUTER_BASE_URL", server.url)
        with pytest.raises(StudyError, match=r"OPENROUTER_API_KEY.*--backend autopilot"):
            openai.execute(backend="openrouter")
        monkeypatch.setenv("OPENROUTER_API_KEY", "routed")
        assert openai.execute(backend="openrouter", model="anthropic/m").status == "GATED"
    assert KEY not in str(server.seen)
    assert server.requests[0].body["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.service.example/v1", KEY),
        ("https://eu.api.service.example/v1", KEY),
        ("http://api.service.example/v1", ""),
        ("https://api.service.example.other.example/v1", ""),
        ("https://api.service.example@other.example/v1", ""),
    ],
)
def test_which_addresses_are_the_services_own(openai, url, key):
    """`locate` only reads the address: nothing is sent."""
    assert Service("service", "https://api.service.example/v1", "OPENAI").locate(url).key == key
