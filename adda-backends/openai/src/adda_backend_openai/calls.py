"""The two calls that adda makes through the SDK: a free probe, and a completion with its retries."""

import asyncio
import json
import os
from dataclasses import replace

import httpx2
import openai
import openai.resources.chat  # the client would load it at the first call, on the event loop
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

from adda import BackendError, ContextOverflow, Conversation, Finding, Reply, StudyError
from adda_backend_openai.failures import TRY_LATER, explain, is_overflow, is_passing, is_unreachable, words
from adda_backend_openai.request import request
from adda_backend_openai.services import Endpoint, Service, locate
from adda_backend_openai.stream import BrokenStream, read_reply
from adda_backend_openai.truncation import Count, characters, is_truncated

# The SDK retries a request until its stream begins. A stream that breaks is asked for again after each pause.
RETRIES = 6
PAUSES = (0, 1, 2, 4, 8)
_PROBE_TIMEOUT = httpx2.Timeout(2, connect=5)


async def probe(service: Service, base_url: str | None) -> Finding | None:
    """Servers often lack the models endpoint, so only a refused key or no connection at all counts against one."""
    try:
        endpoint = locate(service, base_url)
    except StudyError as error:
        return error.findings[0]
    try:
        async with _client(endpoint) as client:
            path = "/models" if endpoint.private else service.probe
            await client.get(path, cast_to=httpx2.Response, options={"timeout": _PROBE_TIMEOUT, "max_retries": 0})
    except openai.APIError as error:
        # A restricted key may lack the scope to list models, and still be good for calling them.
        refused = isinstance(error, openai.AuthenticationError) and "scope" not in error.message
        if refused or is_unreachable(error):
            return explain(error, f'Backend "{service.name}"', endpoint)
    return None


async def complete(service: Service, conversation: Conversation) -> Reply:
    seat = conversation.seat
    who, endpoint, body = f"{seat.backend}/{seat.model}", locate(service, seat.base_url), request(conversation)
    if endpoint.is_openai:
        body["store"] = False
    try:
        reply = await _whole_reply(endpoint, body, who)
    except openai.APIError as error:
        if is_overflow(error):
            problem = f"The prompt does not fit {who}: {words(error, endpoint)}."
            raise ContextOverflow(f"{problem} {endpoint.larger_window}") from None
        raise BackendError(str(explain(error, who, endpoint))) from None
    if not reply.usage.input_tokens:
        return reply
    count = Count(characters([body["messages"], body.get("tools")]), reply.usage.input_tokens)
    if is_truncated(count, [turn.reply.native for turn in conversation.turns if turn.reply.native]):
        raise ContextOverflow(
            f"{who} read only {count.tokens:,} tokens of a prompt of {count.characters:,} characters, so the server "
            f"truncated it. {endpoint.larger_window}"
        )
    return replace(reply, native=count)


async def _whole_reply(endpoint: Endpoint, body: CompletionCreateParamsStreaming, who: str) -> Reply:
    async with _client(endpoint) as client:
        for pause in (0, *PAUSES):
            await asyncio.sleep(pause)
            async with await _begin(client, body) as chunks:
                try:
                    return await read_reply(chunks, who)
                except BrokenStream as broken:
                    last = str(broken)
                except (json.JSONDecodeError, UnicodeDecodeError):
                    last = "the stream was garbled"
                except openai.APIError as error:
                    if is_overflow(error) or not is_passing(error):
                        raise
                    last = words(error, endpoint)
    raise BackendError(f"{who} gave no whole reply in {len(PAUSES) + 1} tries: {last}. {TRY_LATER}")


async def _begin(
    client: openai.AsyncOpenAI, body: CompletionCreateParamsStreaming
) -> openai.AsyncStream[ChatCompletionChunk]:
    try:
        return await client.chat.completions.create(**body)
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        # Some servers refuse to be asked for usage.
        if "stream_options" not in error.message or not body.pop("stream_options", None):
            raise
    return await client.chat.completions.create(**body)


def _client(endpoint: Endpoint) -> openai.AsyncOpenAI:
    """A client for each call, since a backend is shared between runs and their event loops."""
    # The SDK insists on some key, and with none it would take OpenAI's from the environment.
    key = endpoint.key or "none"
    # A server of one's own may queue a request, or read a prompt, for longer than the SDK would wait.
    timeout = httpx2.Timeout(None if endpoint.private else 600, connect=5)
    headers: dict[str, str | openai.Omit] = {}
    if not endpoint.is_openai:
        # The SDK fills these from the environment. They belong to OpenAI, and may hold a key.
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        names = [name for name in ("OpenAI-Organization", "OpenAI-Project", *custom) if name.lower() != "authorization"]
        headers = {**dict.fromkeys(names, openai.omit), "Authorization": f"Bearer {key}"}
    return openai.AsyncOpenAI(
        api_key=key,
        base_url=endpoint.url,
        max_retries=RETRIES,
        timeout=timeout,
        default_headers=headers,  # type: ignore[arg-type]
    )
