"""The two calls that adda makes through the SDK: a free probe, and one try at a completion."""

import json
import os
from urllib.parse import urlsplit

import httpx2
import openai

# The client would load these at the first call, on the event loop.
import openai.resources.chat
import openai.resources.responses

from adda import Finding, StudyError
from adda.backends import BackendError, Conversation, Reply
from adda_backend_openai import responses
from adda_backend_openai.chat import completion
from adda_providers import Server, Service

_PROBE_TIMEOUT = httpx2.Timeout(2, connect=5)


async def probe(service: Service, base_url: str | None) -> Finding | None:
    """Servers often lack the models endpoint, so only a refused key or no connection at all counts against one."""
    who = f'Backend "{service.name}"'
    try:
        server = service.locate(base_url)
    except StudyError as error:
        return error.findings[0]
    if server.hosted and not server.key:
        return Finding(f"{who} has no credentials.", f"{server.key_fix} A server of your own goes in `base_url`.")
    try:
        async with _client(server, _PROBE_TIMEOUT) as client:
            # OpenRouter's list of models is public, so that would not try the key.
            path = "/key" if server.hosted and service.name == "openrouter" else "/models"
            await client.get(path, cast_to=httpx2.Response)
    except openai.APIError as error:
        # A restricted key may lack the scope to list models, and still be good for calling them.
        refused = isinstance(error, openai.AuthenticationError) and "scope" not in error.message
        if refused or isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Finding(str(_failure(error, server, who, 0)), "")
    return None


async def complete(service: Service, conversation: Conversation) -> Reply:
    seat = conversation.seat
    who, server = f"{seat.backend}/{seat.model}", service.locate(seat.base_url)
    api = responses.complete if service.name == "openai" and not seat.base_url else completion.complete
    try:
        async with _client(server, httpx2.Timeout(conversation.patience, connect=10)) as client:
            return await api(client, conversation, server, who)
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise server.broken(who, "the stream was garbled") from None
    except openai.APIError as error:
        raise _failure(error, server, who, conversation.patience) from None


def _client(server: Server, timeout: httpx2.Timeout) -> openai.AsyncOpenAI:
    """A client for each call, since a backend is shared between runs and their event loops."""
    # The SDK insists on some key, and with none it would take OpenAI's from the environment.
    key, parts = server.key or "none", urlsplit(server.url)
    url = server.url if server.service.prefix or parts.path.strip("/") else parts._replace(path="/v1").geturl()
    headers: dict[str, str | openai.Omit] = {}
    if not (server.hosted and server.service.name == "openai"):
        # The SDK fills these from the environment. They belong to OpenAI, and may hold a key.
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        names = [name for name in ("OpenAI-Organization", "OpenAI-Project", *custom) if name.lower() != "authorization"]
        headers = {**dict.fromkeys(names, openai.omit), "Authorization": f"Bearer {key}"}
    return openai.AsyncOpenAI(api_key=key, base_url=url, max_retries=0, timeout=timeout, default_headers=headers)  # type: ignore[arg-type]


def _failure(error: openai.APIError, server: Server, who: str, patience: float) -> BackendError:
    if isinstance(error.__cause__, httpx2.ReadTimeout):
        return server.broken(who, f"the server was silent for {patience:g} s")
    if isinstance(error, openai.APIConnectionError):
        said = str(error.__cause__ or "") or error.message
        sent = isinstance(error.__cause__, httpx2.ReadError | httpx2.RemoteProtocolError)
        return server.broken(who, said) if sent else server.unreachable(who, said)
    message = error.body.get("message") if isinstance(error.body, dict) else None
    code = str(error.code or "")
    said = f"{message or error.message}" + (f" ({code})" if code and not code.isdecimal() else "")
    if isinstance(error, openai.APIStatusError):
        return server.failure(who, error.status_code, said, error.response.headers)
    # An error inside a stream has no HTTP status, but OpenRouter, vLLM and llama.cpp give one as its code.
    return server.failure(who, int(code) if code.isdecimal() else 400 if "invalid" in str(error.type) else 500, said)
