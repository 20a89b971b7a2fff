"""The workers' policies. Of a task's words they read only "N evaluations" and "beat"."""

import re

from adda import Context, Session, describe_result
from adda_backend_autopilot import budget

_REPEATS_UNDER_NOISE = 4
_DESIGNS_A_CALL = 1000


async def search(session: Session) -> None:
    assert session.delegation
    attack = session.delegation.args.get("is_falsification_attempt") or " beat " in session.delegation.intent
    count, unread = _allowance(session, default=(budget.left(session) + 1) // 2), budget.unread(session)
    if unread is not None and unread <= count:
        found = await _read_the_table(session)
    elif count:
        found = (await session.call("Search", {"evaluations": count, "explore": bool(attack)})).text
    else:
        found = "No budget is left."
    await _report(session, re.sub(r"(?s)<adda-note>.*?</adda-note>\n?", "", found), "A search can miss a narrow basin.")


async def _read_the_table(session: Session) -> str:
    ctx = Context(session)
    seen = {tuple(row.inputs.items()) for row in ctx.record.evaluations.rows if row.state == "ok"}
    designs = [design for design in await ctx.candidates() or () if tuple(design.items()) not in seen]
    for start in range(0, len(designs), _DESIGNS_A_CALL):
        await session.call("Evaluate", {"designs": designs[start : start + _DESIGNS_A_CALL]})
    return "Every design in the table has been read."


async def repeat_the_best(session: Session) -> None:
    """Under noise the leader was probably lucky, so whichever design leads is repeated until its mean has held."""
    for made in range(_allowance(session, default=1)):
        best = session.record.evaluations.best()
        if not best or (made and best.n >= (_REPEATS_UNDER_NOISE if budget.is_noisy(session) else 2)):
            break
        await session.call("Evaluate", {"designs": [best.inputs], "replicate": True})
    best = session.record.evaluations.best()
    found = f"The best is {describe_result(best)}." if best else "No design counts."
    noise = "Repeats differ, so the evaluator is noisy." if budget.is_noisy(session) else "No repeat has differed."
    await _report(session, f"{found} {noise}", "Noise could differ elsewhere in the space.")


async def decline_to_read(session: Session) -> None:
    await _report(session, "Autopilot cannot read documents, so no literature was reviewed.", "")


def _allowance(session: Session, default: int) -> int:
    assert session.delegation
    asked = re.search(r"(\d+) evaluation", session.delegation.intent)
    return min(int(asked[1]) if asked else default, budget.left(session))


async def _report(session: Session, summary: str, least_sure: str) -> None:
    await session.call("Report", {"summary": summary, "least_sure": least_sure, "friction": "nothing"})
