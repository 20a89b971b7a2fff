"""The critic, the referee and the statement reviewer, as rules over the record."""

from collections.abc import Iterator

from adda.backends import Session
from adda_backend_autopilot import account, budget
from adda_science import Hypothesis, Ledger, is_attack, standing_objection


async def criticise(session: Session) -> None:
    faults = [*_faults_in_the_work(session), *([] if session.delegation else _faults_in_the_summary(session))]
    await session.call("Verdict", {"verdict": "REVISE" if faults else "PASS", "findings": faults})


def _faults_in_the_work(session: Session) -> Iterator[str]:
    record = session.record
    is_exhausted = budget.attempted(session) >= session.context.space.size > 1
    if (tried := budget.tried(session)) < (enough := budget.enough(session)) and not is_exhausted:
        remedy = "" if budget.left_for_search(session) else " Raise eval_budget."
        yield f"Only {tried} of the designs had a score, and fewer than {enough} say nothing of this space.{remedy}"
    if record.budget.is_overspent:
        yield f"{record.budget.spent} evaluations were made on a budget of {record.budget.eval_budget}."
    if best := record.outdone_by:
        yield f"The headline is not the best design, which is {best.id}."
    for name, hypothesis in record.fold(Ledger).items():
        if hypothesis.status == "OPEN":
            yield f"{name} has no verdict (Charter §9)."
        elif objection := standing_objection(record, hypothesis):
            yield f"The referee's objection to {name} stands: {objection}"


def _faults_in_the_summary(session: Session) -> Iterator[str]:
    """Rules cannot read a summary, so where one must own up to something, they accept only their own words."""
    record = session.record
    players, summary = record.outcome.start.players, record.outcome.summary
    if players[record.outcome.start.entry] == players[session.seat.agent]:
        return
    setbacks = account.setbacks(record)
    wanted = " ".join([account.finding(record), *setbacks])
    if (setbacks or (record.problem.goal and not record.headline)) and summary != wanted:
        yield f"Rules cannot tell whether the summary reports what went wrong (Charter §9). Make it exactly: {wanted}"


async def referee(session: Session) -> None:
    latest = max(session.record.fold(Ledger).values(), key=lambda each: each.judged_at)
    fault = _fault_in_the_verdict(latest, session)
    await session.call("Ruling", {"sound": not fault, "reason": fault or "No rule objects to it."})


def _fault_in_the_verdict(hypothesis: Hypothesis, session: Session) -> str | None:
    if hypothesis.status == "INCONCLUSIVE":
        return None
    if hypothesis.check is None:
        return "It has no check, so rules cannot tell whether the verdict follows (Charter §6)."
    attacks = {each.id for each in hypothesis.delegations(session.record) if is_attack(each)}
    if hypothesis.status == "SUPPORTED" and not any(
        row.delegation in attacks for row in hypothesis.rows(session.record)
    ):
        return "The attempt to falsify it scored no design, which is no severe test (Charter §3)."
    return None


async def leave_the_brief_unread(session: Session) -> None:
    session.finish("Autopilot cannot read prose, so nobody reviewed the brief. The run follows config.yaml alone.")
