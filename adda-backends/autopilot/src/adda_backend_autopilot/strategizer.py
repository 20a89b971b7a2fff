"""The strategizer's policy: search, repeat the best design, try to beat it, and report what the rows say."""

import statistics
from typing import Any

from adda import AgentStuck, Objective, Result, Session, number
from adda_backend_autopilot import budget
from adda_science import Ledger, objection_to

_SEARCH_SHARE = 0.8
_MILESTONES = (
    ("engage", "DONE", "The problem is taken from config.yaml. The brief was not read."),
    ("doubt", "DONE", "The search may stop in a poor basin, so part of the budget goes to beating its answer."),
    ("oracle", "SKIPPED", "Rules cannot judge the evaluator's physics. They test only whether it repeats."),
)
_METHOD = (
    "Autopilot followed a fixed plan. It gave about four fifths of the budget to a surrogate-model search, evaluated "
    "the best design again to test for noise, and spent the rest trying to beat that design, also from other parts "
    "of the space. If no design was feasible, the whole budget went to looking for one."
)
_READ_IN_FULL = "The budget allowed every design in the table to be read, so the answer is the table's best."


async def lead(session: Session) -> None:
    await _Strategizer(session).lead()


class _Strategizer:
    def __init__(self, session: Session) -> None:
        assert session.study.config.objective
        self.session, self.record = session, session.record
        self.objective: Objective = session.study.config.objective
        self.findings: list[str] = []

    async def lead(self) -> None:
        session = self.session
        for name, status, note in _MILESTONES:
            await self.call_if_held("MilestoneSet", milestone_id=name, status=status, note=note)
        if budget.left(session) and budget.unread(session) != 0:
            await self.investigate()
        for hypothesis in self.record.fold(Ledger).values():
            await self.judge(hypothesis.id)
        method = _READ_IN_FULL if budget.unread(session) == 0 else _METHOD
        await self.call_if_held("WriteCell", name="method", kind="markdown", source=method)
        closing = {
            "summary": self.summary(),
            "least_sure": "Whether config.yaml says all that the brief means, and whether a better basin was missed.",
            "friction": "nothing",
        }
        # Rules have nothing to revise. The ladder bounds this: it ends the run UNGATED if it keeps objecting.
        while not session.finished:
            await session.call("Done", closing)

    async def investigate(self) -> None:
        session, evaluations = self.session, self.record.evaluations
        exists = await self.propose(
            "A search within the budget finds a feasible design.",
            "At least one evaluation meets every constraint with a finite objective.",
            "No evaluation does.",
            {"statistic": "count", "op": ">=", "value": 1},
        )
        # After a resume, further search also tests the earlier claims that nothing is better.
        ledger = self.record.fold(Ledger).values()
        exists += [each.id for each in ledger if each.check and each.check.statistic == self.objective.direction]
        if (unread := budget.unread(session)) and unread <= budget.left(session):
            return await self.search(unread, "through every design in the table", exists, attack=True)
        await self.search(max(1, round(_SEARCH_SHARE * budget.left(session))), "for the best feasible design", exists)
        if not evaluations.best() and evaluations.states["ok"] and self.can_go_on():
            await self.search(budget.left(session), "for a feasible design", exists)
        spare = budget.tried(session) + budget.left(session) > budget.enough(session)
        if (best := evaluations.best()) and self.can_go_on() and unread is None and spare:
            await self.repeat(best, exists)
        reserve = min(budget.left(session) // 2, 12) if budget.is_noisy(session) else 0
        if (best := evaluations.best()) and self.can_go_on():
            await self.attack(best, budget.left(session) - reserve)
        if evaluations.best() and budget.is_noisy(session) and self.can_go_on():
            intent = f"Repeat whichever design leads, with at most {budget.left(session)} evaluations."
            await self.delegate("datagenerator", intent, exists, attack=True)
        return None

    def can_go_on(self) -> bool:
        return budget.left(self.session) > 0 and (self.session.time_left is None or self.session.time_left > 0)

    async def search(self, count: int, purpose: str, tests: list[str], attack: bool = False) -> None:
        await self.delegate("implementer", f"Search with {count} evaluations {purpose}.", tests, attack)

    async def repeat(self, best: Result, exists: list[str]) -> None:
        assert best.value is not None
        slack = 1e-6 * abs(best.value)
        low, high = (float(f"{best.value + side * slack:.8g}") for side in (-1, 1))
        same = {self.objective.column: {"min": low, "max": high}}
        repeats = await self.propose(
            f"The evaluator is free of noise at {best.id}.",
            f"Evaluated again, {best.id} is feasible and gives {number(best.value)}.",
            "It fails, is infeasible, or differs by more than one part in a million.",
            {"statistic": "count", "op": ">=", "value": 1, "where": same},
        )
        intent = f"Evaluate the best design, {best.id}, again with 1 evaluation, to see whether it holds."
        await self.delegate("datagenerator", intent, [*exists, *repeats], attack=True)

    async def attack(self, best: Result, count: int) -> None:
        assert best.value is not None
        objective, margin = self.objective, self.margin(best)
        bar = best.value - objective.sign * margin
        unbeaten = await self.propose(
            f"No design is clearly better than {best.id}, where {objective.column} is {number(best.value)}.",
            f"{count} more evaluations, aimed at beating it, improve on it by no more than {number(margin, 2)}.",
            f"A feasible design has {objective.column} {'below' if objective.sign > 0 else 'above'} {number(bar)}.",
            {
                "statistic": objective.direction,
                "op": ">=" if objective.sign > 0 else "<=",
                "value": float(f"{bar:.7g}"),
            },
        )
        before = self.record.evaluations.charged
        await self.search(count, f"to beat {best.id}, near it and in other basins", unbeaten, attack=True)
        spent, now = self.record.evaluations.charged - before, self.record.evaluations.best()
        if not spent:
            self.findings.append("No further design was evaluated in the attempt to beat it.")
        elif now and now.value is not None and objective.sign * (bar - now.value) > 0:
            self.findings.append(
                f"The last {spent} evaluations still improved clearly on the search's first answer, "
                f"{number(best.value)}, so more budget may find a better design."
            )
        else:
            self.findings.append(
                f"The last {spent} evaluations tried to beat the search's first answer, {number(best.value)}, and "
                f"did not improve on it by more than {number(margin, 2)}. That does not prove it optimal."
            )

    def margin(self, best: Result) -> float:
        """What counts as clearly better: 1% of the value, unless that is lost in the noise or is all but zero."""
        assert best.value is not None
        evaluations = self.record.evaluations
        counted = [row for row in evaluations.rows if not evaluations.why_not_counted(row.id)]
        values = [float(row.outputs[self.objective.column]) for row in counted]
        typical = abs(statistics.median(values[:10]) - best.value)
        noise = max((evaluations.result(row.id).spread or 0 for row in counted if row.repeats), default=0)
        return max(abs(best.value) / 100, typical / 10_000, 3 * noise)

    async def propose(self, statement: str, prediction: str, criterion: str, check: dict[str, Any]) -> list[str]:
        """The hypothesis's id, in a list that is empty if there is no ledger. A resumed run may have it already."""
        if known := [each.id for each in self.record.fold(Ledger).values() if each.prediction == prediction]:
            return known[:1]
        texts = {"statement": statement, "prediction": prediction, "falsification_criterion": criterion}
        await self.call_if_held("HypothesisPropose", **texts, check={"column": self.objective.column, **check})
        return list(self.record.fold(Ledger))[-1:]

    async def delegate(self, target: str, intent: str, tests: list[str], attack: bool) -> None:
        anchoring = {"hypothesis_ids": list(dict.fromkeys(tests)), "is_falsification_attempt": attack} if tests else {}
        await self.call_if_held("Delegate", target=target, intent=intent, **anchoring)

    async def judge(self, name: str) -> None:
        hypothesis = self.record.fold(Ledger)[name]
        reading = hypothesis.reading(self.record)
        evidence = [each.id for each in hypothesis.delegations(self.record) if each.state == "finished"]
        status, comment = "INCONCLUSIVE", "Its test gave no evaluation that could decide it."
        if reading and reading.holds is not None:
            verdict = "SUPPORTED" if reading.holds else "FALSIFIED"
            if objection_to(hypothesis, verdict, evidence, self.record):
                comment = "Its check holds, but no attempt to break it could be made."
            else:
                status = verdict
                comment = (
                    "It survived the attempt to break it." if reading.holds else "The result named in advance came."
                )
        await self.call_if_held(
            "HypothesisUpdate", hypothesis_id=name, status=status, comment=comment, evidence=evidence
        )

    def summary(self) -> str:
        evaluations, column = self.record.evaluations, self.objective.column
        best, failed = evaluations.best(), evaluations.charged - evaluations.states["ok"]
        if best:
            extreme = "lowest" if self.objective.sign > 0 else "highest"
            found = f"The {extreme} {column} of a feasible design in {evaluations.charged} evaluations is"
            sentences = [f"{found} {number(best.value)}, at {best.id}.", *self.findings]
        else:
            sentences = [f"No feasible design was found in {evaluations.charged} evaluations. One may still exist."]
        if budget.unread(self.session) == 0:
            sentences = [sentences[0].removesuffix(" One may still exist."), "Every design in the table was read."]
        if best and budget.is_noisy(self.session):
            sentences.append(f"The evaluator is noisy, and that value is the mean of {best.n}.")
        return " ".join([*sentences, *([f"{failed} evaluations failed."] if failed else [])])

    async def call_if_held(self, tool: str, **arguments: Any) -> None:
        """A tool is not held when its feature is off."""
        if self.session.seat.holds(tool) and (result := await self.session.call(tool, arguments)).is_error:
            raise AgentStuck(f"Autopilot has no rule for this answer from {tool}: {result.text}")
