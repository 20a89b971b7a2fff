"""The two calls that adda makes through the SDK: a free probe, and a completion with its retries."""

import asyncio
import json

import anthropic
import anthropic.resources.messages  # the client would load it at the first call, on the event loop
import httpx2

from adda import BackendError, ContextOverflow, Conversation, Finding, Reply, StudyError
from adda_backend_claude.failures import (
    TRY_LATER,
    explain,
    is_overflow,
    is_passing,
    is_unreachable,
    no_credentials,
    words,
)
from adda_backend_claude.request import request
from adda_backend_claude.stream import SMALLER, BrokenStream, read_reply

# The SDK retries a request until its stream begins. A stream that breaks is asked for again after each pause.
RETRIES = 6
PAUSES = (0, 1, 2, 4, 8)
_PROBE_TIMEOUT = httpx2.Timeout(2, connect=5)


async def probe(base_url: str | None) -> Finding | None:
    """Proxies often lack the models endpoint, so only a refused key or no connection at all counts against one."""
    try:
        async with _client(base_url) as client:
            await client.get(
                "/v1/models", cast_to=httpx2.Response, options={"timeout": _PROBE_TIMEOUT, "max_retries": 0}
            )
    except StudyError as error:
        return error.findings[0]
    except anthropic.APIError as error:
        if isinstance(error, anthropic.AuthenticationError) or is_unreachable(error):
            return explain(error, 'Backend "claude"')
    except anthropic.AnthropicError as error:
        return no_credentials(str(error))
    except TypeError as error:
        # This is how the SDK says, before it sends anything, that it found no key, token or profile.
        if "authentication" not in str(error):
            raise
        return no_credentials()
    return None


async def complete(conversation: Conversation) -> Reply:
    seat = conversation.seat
    who = f"{seat.backend}/{seat.model}"
    try:
        async with _client(seat.base_url) as client:
            for pause in (0, *PAUSES):
                await asyncio.sleep(pause)
                try:
                    return await _attempt(client, conversation, who)
                except BrokenStream as broken:
                    last = broken
    except anthropic.APIError as error:
        if is_overflow(error):
            raise ContextOverflow(f"The prompt does not fit {who}: {words(error)}. {SMALLER}") from None
        raise BackendError(str(explain(error, who))) from None
    except anthropic.AnthropicError as error:
        raise BackendError(str(no_credentials(str(error)))) from None
    raise BackendError(f"{who} gave no whole reply in {len(PAUSES) + 1} tries: {last}. {TRY_LATER}")


async def _attempt(client: anthropic.AsyncAnthropic, conversation: Conversation, who: str) -> Reply:
    async with await client.messages.create(**request(conversation)) as events:
        try:
            return await read_reply(events, who)
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise BrokenStream("the stream was garbled") from None
        except anthropic.APIError as error:
            if is_overflow(error) or not is_passing(error):
                raise
            raise BrokenStream(words(error)) from None


def _client(base_url: str | None) -> anthropic.AsyncAnthropic:
    """A client for each call, since a backend is shared between runs and their event loops."""
    bad_url = Finding(
        'Backend "claude": `base_url` or ANTHROPIC_BASE_URL is not a web address.',
        "Write it in full, as in http://localhost:8080.",
    )
    try:
        client = anthropic.AsyncAnthropic(base_url=base_url, max_retries=RETRIES)
    except httpx2.InvalidURL:
        raise StudyError(bad_url) from None
    url = client.base_url
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise StudyError(bad_url)
    # A key that was pasted, or read from a file, often ends in a line break.
    client.api_key = client.api_key and client.api_key.strip()
    client.auth_token = client.auth_token and client.auth_token.strip()
    key = client.api_key or client.auth_token or ""
    if not (key.isascii() and key.isprintable()):
        raise StudyError(no_credentials("the key has a character that no key has, such as a curly quote"))
    return client
