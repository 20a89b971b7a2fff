"""The two calls that adda makes through the SDK: a free probe, and one try at a completion."""

import json
import os
from dataclasses import replace

import anthropic
import anthropic.resources.messages  # the client would load it at the first call, on the event loop
import httpx2

from adda import Finding, StudyError
from adda.backends import BackendError, Conversation, Reply
from adda_backend_claude.request import request
from adda_backend_claude.stream import read_reply
from adda_providers import Server, Service

_PROBE_TIMEOUT = httpx2.Timeout(2, connect=5)
# Inside a stream the HTTP status is 200, whatever went wrong.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}


async def probe(service: Service, base_url: str | None) -> Finding | None:
    """Proxies often lack the models endpoint, so only a refused key or no connection at all counts against one."""
    try:
        client, server = _connect(service, base_url)
        async with client:
            await client.get("/v1/models", cast_to=httpx2.Response, options={"timeout": _PROBE_TIMEOUT})
    except StudyError as error:
        return error.findings[0]
    except anthropic.APIError as error:
        unreachable = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
        if unreachable or isinstance(error, anthropic.AuthenticationError):
            return Finding(str(_failure(error, server, 'Backend "claude"', 0)), "")
    except anthropic.AnthropicError as error:
        return _no_credentials(str(error))
    except TypeError as error:
        # This is how the SDK says, before it sends anything, that it found no key, token or profile.
        if "authentication" not in str(error):
            raise
        return _no_credentials("none were found")
    return None


async def complete(service: Service, conversation: Conversation) -> Reply:
    seat, begun = conversation.seat, False
    who, timeout = f"{seat.backend}/{seat.model}", httpx2.Timeout(conversation.patience, connect=10)
    try:
        client, server = _connect(service, seat.base_url)
        async with client, await client.messages.create(**request(conversation), timeout=timeout) as events:
            begun = True
            return await read_reply(events, server, who)
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise server.broken(who, "the stream was garbled") from None
    except anthropic.APIError as error:
        raise _failure(error, server, who, conversation.patience, begun) from None
    except anthropic.AnthropicError as error:
        raise BackendError(str(_no_credentials(str(error)))) from None


def _connect(service: Service, base_url: str | None) -> tuple[anthropic.AsyncAnthropic, Server]:
    """A client for each call, since a backend is shared between runs and their event loops."""
    server = service.locate(base_url)
    url = server.url.rstrip("/").removesuffix("/v1")
    if not server.hosted:
        # Given a key, the SDK looks for no other. It still adds these headers, which may hold one.
        key = server.key or "none"
        custom = [line.partition(":")[0].strip() for line in os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").split("\n")]
        omitted = {name: anthropic.omit for name in custom if name.lower() not in ("", "authorization", "x-api-key")}
        headers = {**omitted, "Authorization": f"Bearer {key}", "X-Api-Key": key}
        client = anthropic.AsyncAnthropic(api_key=key, base_url=url, max_retries=0, default_headers=headers)  # type: ignore[arg-type]
        return client, server
    # With no address given, a login profile may bring its own.
    client = anthropic.AsyncAnthropic(base_url=url if base_url or "ANTHROPIC_BASE_URL" in os.environ else None)
    client.api_key = client.api_key and server.key
    client.auth_token = client.auth_token and client.auth_token.strip()
    # The SDK renews a profile's token only on a retry of its own.
    client.max_retries = 1 if client.credentials else 0
    return client, replace(server, url=str(client.base_url), key=client.api_key or client.auth_token or "")


def _failure(error: anthropic.APIError, server: Server, who: str, patience: float, begun: bool = False) -> BackendError:
    said = str(getattr(error, "api_message", None) or str(error.__cause__ or "") or error.message)
    if token := error.request.headers.get("authorization", "").removeprefix("Bearer "):
        server = replace(server, key=token)
    if isinstance(error, anthropic.APIStatusError):
        if begun:
            return server.failure(who, _STATUSES.get(error.type or "", 500), said)
        return server.failure(who, error.status_code, said, error.response.headers)
    if isinstance(error.__cause__, httpx2.ReadTimeout):
        return server.broken(who, f"the server was silent for {patience:g} s")
    return server.broken(who, said) if begun else server.unreachable(who, said)


def _no_credentials(why: str) -> Finding:
    return Finding(
        f'Backend "claude" has no usable credentials: {why.rstrip(".")}.',
        "Set ANTHROPIC_API_KEY, or log in with `ant auth login`. With a Claude subscription, use `--backend "
        "claude_code`. To run with no model and no key, use `--backend autopilot`.",
    )
