"""One try at a chat completion."""

from dataclasses import replace
from typing import Any

import openai
from openai.types.chat import ChatCompletionChunk

from adda.backends import Conversation, Reply
from adda_backend_openai.chat.request import REASONING, request, without
from adda_backend_openai.chat.stream import read_reply
from adda_backend_openai.chat.truncation import Count, characters, is_truncated
from adda_providers import Server


async def complete(client: openai.AsyncOpenAI, conversation: Conversation, server: Server, who: str) -> Reply:
    body = request(conversation, server)
    async with await _begin(client, body) as chunks:
        reply = await read_reply(chunks, server, who)
    if not reply.usage.input_tokens:
        return reply
    # Many templates leave earlier reasoning out of the prompt.
    count = Count(characters([without(body, *REASONING)["messages"], body.get("tools")]), reply.usage.input_tokens)
    if is_truncated(count, [earlier for turn in conversation.turns if (earlier := turn.reply.native.count)]):
        raise server.overflow(
            f"{who} read only {count.tokens:,} tokens of a prompt of {count.characters:,} characters, so the server "
            "truncated it."
        )
    return replace(reply, native=replace(reply.native, count=count))


async def _begin(client: openai.AsyncOpenAI, body: dict[str, Any]) -> openai.AsyncStream[ChatCompletionChunk]:
    try:
        chunks: openai.AsyncStream[ChatCompletionChunk] = await client.chat.completions.create(**body)
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        # Some servers refuse to be asked for usage, or to be given their own reasoning back.
        plainer = without(body, *(field for field in ("stream_options", *REASONING) if field in error.message))
        if plainer == body:
            raise
        return await _begin(client, plainer)
    return chunks
