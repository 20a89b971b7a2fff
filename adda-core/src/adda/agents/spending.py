"""What model calls cost, and the hard cap of `budget_usd`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from adda.api.backend import Backend, Conversation, Reservation, Usage
from adda.api.seat import Seat
from adda.errors import AgentStuck, Backstop
from adda.events import DollarsReserved, DollarsSettled, Event
from adda.record.writer import Writer
from adda.study.config import Config

_CLOSING_SHARE = 0.1
_MOST_OUTPUT, _LEAST_OUTPUT = 16_000, 1000
# Text takes three to five bytes a token, and columns of digits about two.
_BYTES_PER_TOKEN = 2


def cost_of(usage: Usage, seat: Seat, backend: Backend, config: Config) -> float | None:
    """A call's cost in dollars: by the study's `prices`, else as the service billed it, else by the backend's list."""
    price = config.prices.get(seat.model)
    if usage.input_tokens is None or usage.output_tokens is None or (usage.cost_usd is not None and not price):
        return usage.cost_usd
    if not price:
        return backend.price(seat, usage)
    read, written = usage.cached_tokens or 0, usage.cache_write_tokens or 0
    return 1e-6 * (
        price.input * (usage.input_tokens - read - written)
        + (price.input if price.cached is None else price.cached) * read
        + (price.input if price.cache_write is None else price.cache_write) * written
        + price.output * usage.output_tokens
    )


class DollarsSpent:
    """The fold of model spend. A call whose cost is unknown counts as the most that it could have cost."""

    def __init__(self) -> None:
        self._calls: dict[int, float] = {}
        self.total = 0.0

    def apply(self, event: Event) -> None:
        if event.kind == DollarsReserved.kind:
            self._calls[event.seq] = reserved = DollarsReserved.of(event).usd
            self.total += reserved
        elif event.kind == DollarsSettled.kind:
            settled = DollarsSettled.of(event)
            self.total += settled.usd - self._calls.pop(settled.reservation)


def is_time_to_close(writer: Writer, config: Config) -> bool:
    return bool(config.budget_usd and writer.record.fold(DollarsSpent).total >= 0.8 * config.budget_usd)


@contextmanager
def reserving(conversation: Conversation, backend: Backend, config: Config, writer: Writer) -> Iterator[Reservation]:
    """Reserves the most that one call can cost, and limits its reply to what is left."""
    seat, budget = conversation.seat, config.budget_usd
    if budget is None:
        yield Reservation(conversation)
        return
    turns = [(turn.reply.native or turn.reply, turn.reply.calls, turn.results) for turn in conversation.turns]
    text = json.dumps([seat.prompt, seat.tools, conversation.opening, turns], default=str, ensure_ascii=False)
    tokens = len(text.encode(errors="replace")) // _BYTES_PER_TOKEN

    def at_most(output: int) -> float:
        ways = (Usage(tokens, 0, output, cache_write_tokens=written) for written in (0, tokens))
        return max(cost_of(usage, seat, backend, config) or 0 for usage in ways)

    closes = seat.position in ("entry", "reviewer")
    left = budget * (1 if closes else 1 - _CLOSING_SHARE) - writer.record.fold(DollarsSpent).total
    output = _MOST_OUTPUT
    while at_most(output) > left:
        if (output := output // 2) < _LEAST_OUTPUT:
            if closes:
                raise Backstop(f"another model call could pass budget_usd, ${budget:g}")
            raise AgentStuck(f"What is left of budget_usd, ${budget:g}, is kept for closing. Delegate no more.")
    reservation = writer.append(DollarsReserved(at_most(output)))
    allowed = Reservation(replace(conversation, max_output=output))
    try:
        yield allowed
    finally:
        if allowed.cost is not None:
            writer.append(DollarsSettled(reservation.seq, allowed.cost))
