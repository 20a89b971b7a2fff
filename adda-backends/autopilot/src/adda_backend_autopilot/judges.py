"""The critic, the referee and the statement reviewer, as rules over the record."""

import math
import re
from collections.abc import Iterator

from adda import Session, number
from adda_backend_autopilot import budget
from adda_science import Hypothesis, Ledger, is_attack, standing_objection


async def criticise(session: Session) -> None:
    faults = [*_faults_in_the_work(session), *([] if session.delegation else _faults_in_the_summary(session))]
    await session.call("Verdict", {"verdict": "REVISE" if faults else "PASS", "findings": faults})


def _faults_in_the_work(session: Session) -> Iterator[str]:
    record, config = session.record, session.study.config
    evaluations, headline, best = record.evaluations, record.headline, record.evaluations.leader()
    if (tried := budget.tried(session)) < (enough := budget.enough(session)):
        yield f"Only {tried} designs were scored, and fewer than {enough} say nothing of this space. Raise eval_budget."
    if config.eval_budget is not None and evaluations.charged > config.eval_budget:
        yield f"{evaluations.charged} evaluations were made on a budget of {config.eval_budget}."
    if headline and best and headline.value != best.value:
        yield f"The headline is {headline.id}, but {best.id} is better."
    if headline and headline.n < 2 and budget.is_noisy(session):
        yield f"The evaluator is noisy, and {headline.id} was measured once, so it may be luck. Raise eval_budget."
    if headline and (unlucky := _failed_repeats(session, headline.inputs)):
        yield f"The design of {headline.id} failed when it was evaluated as {', '.join(unlucky)}."
    for name, hypothesis in record.fold(Ledger).items():
        if hypothesis.status == "OPEN":
            yield f"{name} has no verdict (Charter §9)."
        elif objection := standing_objection(record, hypothesis):
            yield f"The referee's objection to {name} stands: {objection}"


def _faults_in_the_summary(session: Session) -> Iterator[str]:
    record = session.record
    summary, headline = record.outcome.summary or "", record.headline
    figures = [float(text) for text in re.findall(r"(?<![\w.])-?\d+\.?\d*(?:e[-+]?\d+)?", summary, re.IGNORECASE)]
    if headline and headline.value is not None:
        if not any(math.isclose(figure, headline.value, rel_tol=0.005) for figure in figures):
            yield f"The summary does not give the headline's value, {number(headline.value)} (Charter §7)."
    elif record.evaluations.objective and "no feasible" not in summary.lower():
        yield 'No design counts, and the summary does not say "no feasible design" (Charter §9).'
    if record.evaluations.charged > record.evaluations.states["ok"] and "fail" not in summary.lower():
        yield "Some evaluations failed, and the summary does not say so (Charter §9)."


def _failed_repeats(session: Session, design: object) -> list[str]:
    rows = session.record.evaluations.rows
    return [row.id for row in rows if row.state in ("failed", "timeout") and row.inputs == design]


async def referee(session: Session) -> None:
    latest = max(session.record.fold(Ledger).values(), key=lambda each: each.history[-1]["seq"] if each.history else 0)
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
