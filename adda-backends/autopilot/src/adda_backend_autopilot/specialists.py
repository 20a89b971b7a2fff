"""The workers' policies. They read a delegation's typed arguments, and none of its words."""

from adda.backends import Session
from adda.formatting import describe_result
from adda.problem import design_key
from adda_backend_autopilot import budget

_DESIGNS_A_CALL = 1000


async def search(session: Session) -> None:
    count, unread = _allowance(session, default=(budget.left(session) + 1) // 2), budget.unread(session)
    if unread is not None and unread <= count and await _read_the_table(session):
        found = "Every design in the table has been read."
    elif count := min(count, budget.left(session)):
        result = await session.call("Search", {"evaluations": count, "explore": _is_to_beat_the_best(session)})
        found = result.answer or result.text
    else:
        found = "No budget is left."
    await _report(session, found, "A search can miss a narrow basin.")


def _is_to_beat_the_best(session: Session) -> bool:
    """Without the hypothesis ledger nothing flags that, so it is any search after one that found a feasible design."""
    delegation, record = session.delegation, session.record
    assert delegation
    since = range(record.outcome.start_seq, delegation.seq)
    searched = any(each.target == delegation.target and each.seq in since for each in record.delegations.values())
    return bool(delegation.args.get("is_falsification_attempt", searched and record.evaluations.best()))


async def _read_the_table(session: Session) -> bool:
    """False if a batch was refused, as when a gate bans one of its designs."""
    seen = {design_key(row.inputs) for row in session.record.evaluations.rows if row.state == "ok"}
    designs = [design for design in await session.context.meter.candidates() or () if design_key(design) not in seen]
    for start in range(0, len(designs), _DESIGNS_A_CALL):
        if (await session.call("Evaluate", {"designs": designs[start : start + _DESIGNS_A_CALL]})).is_error:
            return False
    return True


async def repeat_the_best(session: Session) -> None:
    """Once. If that differs, the host goes on from there when the run closes."""
    record = session.record
    if (best := record.evaluations.best()) and _allowance(session, default=1):
        await session.call("Evaluate", {"designs": [best.inputs], "replicate": True})
    best = record.evaluations.best()
    found = f"The best is {describe_result(best)}." if best else "No design counts."
    noise = "Repeats differ, so the evaluator is noisy." if record.evaluations.noisy else "No repeat has differed."
    await _report(session, f"{found} {noise}", "Noise could differ elsewhere in the space.")


async def decline_to_read(session: Session) -> None:
    await _report(session, "Autopilot cannot read documents, so no literature was reviewed.", "")


def _allowance(session: Session, default: int) -> int:
    assert session.delegation
    left = budget.left(session)
    return min(default, left) if session.delegation.allowance is None else left


async def _report(session: Session, summary: str, least_sure: str) -> None:
    await session.call("Report", {"summary": summary, "least_sure": least_sure, "friction": "nothing"})
