"""The strategizer's policy: search, try to beat the best design, repeat it, and report what the rows say."""

import statistics
from typing import Any

from adda.backends import AgentStuck, Session
from adda.formatting import number, plural
from adda.results import Result
from adda_backend_autopilot import account, budget
from adda_science import Check, Ledger, objection_to

_SEARCH_SHARE = 0.8
_MILESTONES = (
    ("engage", "DONE", "The problem is taken from config.yaml. The brief was not read."),
    ("doubt", "DONE", "The search may stop in a poor basin, so part of the budget goes to beating its answer."),
    ("oracle", "SKIPPED", "Rules cannot judge the evaluator's physics. They test only whether it repeats."),
)
_METHOD = (
    "Autopilot followed a fixed plan. It gave about four fifths of the budget to a surrogate-model search, and "
    "the rest to beating that search's answer, also from other parts of the space. It kept back enough to evaluate the "
    "best design again. If no design was feasible, the whole budget went to looking for one."
)
_READ_IN_FULL = "The budget allowed every design in the table to be read, so the answer is the table's best."


async def lead(session: Session) -> None:
    await _Strategizer(session).lead()


class _Strategizer:
    def __init__(self, session: Session) -> None:
        assert session.record.problem.goal
        self.session, self.record = session, session.record
        self.goal = session.record.problem.goal
        self.findings: list[str] = []

    async def lead(self) -> None:
        session = self.session
        for name, status, note in _MILESTONES:
            await self.call_if_held("MilestoneSet", milestone_id=name, status=status, note=note)
        if budget.left(session) and budget.unread(session) != 0:
            await self.investigate()
        method = _READ_IN_FULL if budget.unread(session) == 0 else _METHOD
        await self.call_if_held("WriteCell", name="method", kind="markdown", source=method)
        closing = {
            "least_sure": "Whether config.yaml says all that the brief means, and whether a better basin was missed.",
            "friction": "nothing",
        }
        replaced = ""
        # Rules have nothing to revise. The ladder ends the run UNGATED if it keeps objecting.
        while not session.finished:
            objections = self.objections()
            # The first call confirms the answer, which may change it and so the verdicts and the summary.
            if objections:
                await self.judge_all()
            # An earlier close may have named a headline.
            if (best := self.record.outdone_by) and (named := self.record.headline):
                closing["headline"] = best.id
                replaced = f" {best.id} is better than {named.id}, the earlier headline, and replaces it."
            answer = await session.call("Done", {"summary": self.summary() + replaced, **closing})
            if not session.finished and self.objections() == objections:
                raise AgentStuck(f"Autopilot has no rule for this answer from Done: {answer.text}")

    def objections(self) -> int:
        """How many calls of Done the closing ladder has turned back."""
        return len(self.record.outcome.declined) + len(self.record.outcome.reviews)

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
        exists += [each.id for each in ledger if each.check and each.check.statistic == self.goal.direction]
        if (unread := budget.unread(session)) and unread <= budget.left(session):
            return await self.search(unread, "through every design in the table", exists, attack=True)
        await self.search(max(1, round(_SEARCH_SHARE * self.left())), "for the best feasible design", exists)
        if not evaluations.best() and evaluations.states["ok"] and self.can_go_on():
            await self.search(self.left(), "for a feasible design", exists)
        if (best := evaluations.best()) and self.can_go_on():
            await self.attack(best, self.left())
        if (best := evaluations.best()) and budget.left(session) and unread is None and not self.is_vouched_for():
            await self.repeat(best, exists)
        return None

    def left(self) -> int:
        return budget.left_for_search(self.session)

    def is_vouched_for(self) -> bool:
        return self.record.outcome.start.deterministic

    def can_go_on(self) -> bool:
        return self.left() > 0 and (self.session.time_left is None or self.session.time_left > 0)

    async def search(self, count: int, purpose: str, tests: list[str], attack: bool = False) -> None:
        await self.delegate("implementer", f"Search {purpose}.", count, tests, attack)

    async def repeat(self, best: Result, exists: list[str]) -> None:
        about_noise = await self.propose(
            "The evaluator is free of noise.",
            "Evaluated again, the best design gives the same outputs.",
            "An output differs by more than floating-point rounding.",
            {"statistic": "noisy", "op": "==", "value": 0},
        )
        intent = f"Evaluate the best design, {best.id}, again, to see whether it holds."
        await self.delegate("datagenerator", intent, 1, [*exists, *about_noise], attack=True)

    async def attack(self, best: Result, count: int) -> None:
        assert best.value is not None
        goal, margin = self.goal, self.margin(best)
        bar = best.value - goal.sign * margin
        unbeaten = await self.propose(
            f"No design is clearly better than {best.id}, where {goal.column} is {number(best.value)}.",
            f"{count} more evaluations, aimed at beating it, improve on it by no more than {number(margin, 2)}.",
            f"A feasible design has {goal.column} {'below' if goal.sign > 0 else 'above'} {number(bar)}.",
            {
                "statistic": goal.direction,
                "op": ">=" if goal.sign > 0 else "<=",
                "value": float(f"{bar:.7g}"),
            },
        )
        before = self.record.budget.spent
        await self.search(count, f"to beat {best.id}, near it and in other basins", unbeaten, attack=True)
        spent, now = self.record.budget.spent - before, self.record.evaluations.best()
        if not spent:
            self.findings.append("No further design was evaluated in the attempt to beat it.")
        elif now and now.value is not None and goal.beats(now.value, bar):
            self.findings.append(
                f"The last {plural(spent)} still improved clearly on the search's first answer, "
                f"{number(best.value)}, so more budget may find a better design."
            )
        else:
            self.findings.append(
                f"The last {plural(spent)} tried to beat the search's first answer, {number(best.value)}, and "
                "did not clearly improve on it. That does not prove it optimal."
            )

    def margin(self, best: Result) -> float:
        """What counts as clearly better: 1% of the value, unless that is lost in the noise or is all but zero."""
        assert best.value is not None
        evaluations = self.record.evaluations
        counted = [row for row in evaluations.rows if not evaluations.why_not_counted(row.id)]
        values = [float(row.outputs[self.goal.column]) for row in counted]
        typical = abs(statistics.median(values[:10]) - best.value)
        noise = evaluations.scoreboard(best.store).noise().get(self.goal.column, 0)
        return max(abs(best.value) / 100, typical / 10_000, 3 * noise)

    async def propose(self, statement: str, prediction: str, criterion: str, terms: dict[str, Any]) -> list[str]:
        """The hypothesis's id, in a list that is empty if there is no ledger. A resumed run may have it already."""
        check = {"column": self.goal.column, **terms}
        if known := [each.id for each in self.record.fold(Ledger).values() if each.check == Check(**check)]:
            return known[:1]
        texts = {"statement": statement, "prediction": prediction, "falsification_criterion": criterion}
        await self.call_if_held("HypothesisPropose", **texts, check=check)
        return list(self.record.fold(Ledger))[-1:]

    async def delegate(self, target: str, intent: str, count: int, tests: list[str], attack: bool) -> None:
        tests = list(dict.fromkeys(tests))
        anchoring = {"hypothesis_ids": tests, "is_falsification_attempt": attack} if tests else {}
        await self.call_if_held("Delegate", target=target, intent=intent, evaluations=count, **anchoring)

    async def judge_all(self) -> None:
        for name in list(self.record.fold(Ledger)):
            await self.judge(name)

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
                comment = "It survived the attempt to break it." if reading.holds else "Its prediction failed."
        if (status, evidence) == (hypothesis.status, hypothesis.evidence):
            return
        await self.call_if_held(
            "HypothesisUpdate", hypothesis_id=name, status=status, comment=comment, evidence=evidence
        )

    def summary(self) -> str:
        if budget.unread(self.session) == 0:
            caveats = ["Every design in the table was read."]
        else:
            caveats = (
                ([] if self.record.evaluations.noisy else self.findings)
                if self.record.headline
                else ["One may still exist."]
            )
        return " ".join([account.finding(self.record), *caveats, *account.setbacks(self.record)])

    async def call_if_held(self, tool: str, **arguments: Any) -> None:
        """A tool is not held when its feature is off."""
        if self.session.seat.holds(tool) and (result := await self.session.call(tool, arguments)).is_error:
            raise AgentStuck(f"Autopilot has no rule for this answer from {tool}: {result.text}")
