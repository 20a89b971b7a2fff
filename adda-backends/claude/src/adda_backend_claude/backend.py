"""The `claude` backend. It imports the SDK only when a run needs it."""

import asyncio
from collections.abc import Sequence
from importlib import import_module

from adda import Finding, Study
from adda.backends import ChatBackend, Conversation, Reply, Seat, Usage
from adda_providers import Service

_ANTHROPIC = Service("claude", "https://api.anthropic.com", "ANTHROPIC")


class Claude(ChatBackend):
    name = "claude"
    default_model = "claude-haiku-4-5-20251001"

    async def check(self, study: Study, seats: Sequence[Seat]) -> Sequence[Finding]:
        # The import takes seconds, in which the event loop has the evaluator and the sandbox to start.
        await asyncio.to_thread(import_module, "adda_backend_claude.calls")
        from adda_backend_claude.calls import probe

        found = await asyncio.gather(*(probe(_ANTHROPIC, url) for url in dict.fromkeys(s.base_url for s in seats)))
        return [finding for finding in dict.fromkeys(found) if finding]

    def price(self, seat: Seat, usage: Usage) -> float | None:
        return _ANTHROPIC.price(seat, usage)

    async def complete(self, conversation: Conversation) -> Reply:
        from adda_backend_claude.calls import complete

        return await complete(_ANTHROPIC, conversation)
