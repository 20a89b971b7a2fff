"""Runs gates, and puts their rulings on the record."""

import inspect
from collections.abc import Iterable
from typing import Any

from adda.agents.context import Context
from adda.api.declarations import Gate
from adda.api.errors import Hold, Refusal


async def settled(value: Any) -> Any:
    """Tools and checks may be plain functions or coroutines."""
    return await value if inspect.isawaitable(value) else value


async def objection_of(gate: Gate, ctx: Context) -> str | None:
    try:
        objection = await settled(gate.check(ctx))
    except (Refusal, Hold) as raised:
        objection = str(raised) or f"The gate {gate.name} objects."
    if not isinstance(objection, str | None):
        # False could mean "no objection" or "does not pass", and an unknown is never a pass.
        raise TypeError(f'Gate "{gate.name}" returned {objection!r}. Return a message to object, or None.')
    return objection


async def pass_gates(gates: Iterable[Gate], ctx: Context) -> None:
    """The first gate that refuses or holds raises, and none after it runs. Notes go to the agent."""
    for gate in gates:
        objection = await objection_of(gate, ctx)
        if objection or gate.on in ("Done", "close"):
            ruling = gate.effect if objection else "pass"
            ctx.session.host.writer.append("gate", name=gate.name, on=gate.on, ruling=ruling, message=objection)
        if objection and gate.effect == "note":
            ctx.session.notes.append(objection)
        elif objection:
            raise (Hold if gate.effect == "hold" else Refusal)(objection)
