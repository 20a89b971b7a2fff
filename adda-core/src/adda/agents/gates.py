"""Runs gates, and puts their rulings on the record."""

import inspect
from collections.abc import Iterable
from typing import Any

from adda.api.context import Context
from adda.api.declarations import Gate
from adda.errors import Hold, Refusal
from adda.events import GateRuled
from adda.record.writer import Writer


async def awaited(value: Any) -> Any:
    """What a plugin's function returned, whether it is a plain function or a coroutine."""
    return await value if inspect.isawaitable(value) else value


async def objection_of(gate: Gate, ctx: Context) -> str | None:
    """The gate's message, or None if it passes."""
    try:
        objection = await awaited(gate.check(ctx))
    except (Refusal, Hold) as raised:
        objection = str(raised) or f"The gate {gate.name} objects."
    if not isinstance(objection, str | None):
        # False could mean "no objection" or "does not pass", and an unknown is never a pass.
        raise TypeError(f'Gate "{gate.name}" returned {objection!r}. Return a message to object, or None.')
    return objection


async def pass_gates(gates: Iterable[Gate], ctx: Context, writer: Writer) -> None:
    """The first gate that refuses or holds raises, and none after it runs. Notes go to the agent."""
    for gate in gates:
        objection = await objection_of(gate, ctx)
        if objection or gate.on in ("Done", "close"):
            writer.append(GateRuled(gate.name, gate.on, gate.effect if objection else "pass", objection))
        if objection and gate.effect == "note":
            ctx.warn(objection)
        elif objection:
            raise (Hold if gate.effect == "hold" else Refusal)(objection)
