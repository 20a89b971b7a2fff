"""The backend for each service that the openai SDK can reach. It imports the SDK only when a run needs it."""

import asyncio
from collections.abc import Sequence
from importlib import import_module

from adda import Finding, Study
from adda.backends import ChatBackend, Conversation, Reply, Seat, Usage
from adda_providers import Service


class OpenAICompatible(ChatBackend):
    def __init__(self, service: Service) -> None:
        self.name, self._service = service.name, service

    async def check(self, study: Study, seats: Sequence[Seat]) -> Sequence[Finding]:
        # The import is slow, and meanwhile the event loop has the evaluator and the sandbox to start.
        await asyncio.to_thread(import_module, "adda_backend_openai.calls")
        from adda_backend_openai.calls import probe

        found = await asyncio.gather(*(probe(self._service, url) for url in dict.fromkeys(s.base_url for s in seats)))
        return [finding for finding in dict.fromkeys(found) if finding]

    def price(self, seat: Seat, usage: Usage) -> float | None:
        return self._service.price(seat, usage)

    async def complete(self, conversation: Conversation) -> Reply:
        from adda_backend_openai.calls import complete

        return await complete(self._service, conversation)
