"""The `Context` of a live run. Core's own tools also use its `host` and `assignment`."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from adda.agents.assignment import Assignment
from adda.agents.delegating import start_delegation
from adda.agents.gates import pass_gates
from adda.agents.host import Host
from adda.api.context import Batch, Context, Delegated, MeterAccess, Proposer
from adda.errors import RunError
from adda.events import Clarification, Event
from adda.meter.meter import Order
from adda.meter.pool import name_of_loader
from adda.problem import Design, Outputs, Problem
from adda.record.trials import Store
from adda.sandbox.sandbox import Confined


@dataclass(frozen=True, kw_only=True)
class LiveContext(Context):
    host: Host
    assignment: Assignment

    @classmethod
    def of(cls, host: Host, assignment: Assignment) -> Self:
        """The context of an agent between its tool calls."""
        return cls(
            study=host.plan.study,
            record=host.writer.record,
            seat=assignment.seat,
            run_dir=host.run_dir,
            delegation=assignment.delegation,
            host=host,
            assignment=assignment,
        )

    async def pass_gates(self, *moments: str) -> None:
        """Run the gates on these moments. Raises `Refusal` or `Hold` for the first that objects."""
        await pass_gates(self.host.plan.team.gates_on(*moments), self, self.host.writer)

    def order(self, store: str, **terms: Any) -> Order:
        """This call's order to the meter, whose every design must pass the gates on "design"."""

        async def screen(design: Design) -> None:
            await replace(self, design=design).pass_gates("design")

        screened = bool(self.host.plan.team.gates_on("design"))
        return Order(store, self.delegation_id, self.tool, screen if screened else None, **terms)

    @property
    def folder(self) -> Path:
        return self.assignment.folder

    @property
    def time_left(self) -> float | None:
        return self.host.time_left

    @property
    def meter(self) -> MeterAccess:
        return _LiveMeterAccess(self)

    def _write(self, kind: str, data: dict[str, Any]) -> Event:
        return self.host.writer.append_untyped(kind, data)

    def warn(self, message: str, *, upwards: bool = False) -> None:
        self.assignment.notes.append(message)
        if upwards:
            self.assignment.for_parent.append(message)

    def confine(
        self, folder: Path | None = None, reading: Sequence[Path] = (), *, isolated: bool = False
    ) -> AbstractContextManager[Confined]:
        sandbox = self.host.sandbox if isolated or self.assignment.member.isolated else self.assignment.sandbox
        return sandbox.reading(*reading).confine(folder)

    async def evaluate(
        self,
        designs: Sequence[Design],
        *,
        replicate: bool = False,
        within_budget: bool = False,
        attach: Mapping[str, Any] | None = None,
    ) -> Batch:
        order = self.order(self.store, replicate=replicate, within_budget=within_budget, attached=attach)
        return await self.host.meter.evaluate(designs, order)

    async def delegate(
        self,
        target: str,
        intent: str,
        args: Mapping[str, Any],
        folder: str | None = None,
        max_calls: int | None = None,
        evaluations: int | None = None,
    ) -> Delegated:
        return await start_delegation(
            self.host, self.assignment, target, intent, args, allowance=evaluations, folder=folder, max_calls=max_calls
        )

    async def consult(self, advisor: str, message: str) -> Any:
        host = self.host
        try:
            async with asyncio.timeout(self.study.config.runtime.advisor_timeout):
                return await host.play(host, host.assign(advisor, host.numbered(advisor), message))
        except (RunError, TimeoutError) as error:
            self.diagnose("ADVISOR_UNAVAILABLE", f"{advisor}: {str(error) or 'no answer in time'}")
            return None

    def finish(self, answer: object) -> None:
        if self.seat.position != "advisor":
            raise ValueError("Only an advisor's tool may call finish; other agents end with Done, Report or Verdict.")
        self.assignment.finish(answer)

    async def clarify(self, question: str) -> str | None:
        host = self.host
        if not host.ask or host.max_ask <= 0:
            return None
        host.max_ask -= 1
        answer = await host.ask(question)
        if answer is None:
            host.max_ask = 0
        elif answer:
            host.writer.append(Clarification(question, answer))
        return answer


class _LiveMeterAccess:
    def __init__(self, ctx: LiveContext) -> None:
        self._ctx, self._meter = ctx, ctx.host.meter

    async def workers(self) -> int:
        return (await self._meter.stores.pool(self._ctx.store)).size

    async def candidates(self) -> Sequence[Design] | None:
        table = (await self._meter.stores.pool(self._ctx.store)).description.table
        return table.designs if table else None

    async def proposer(self, optimiser: str, problem: Problem) -> Proposer:
        ctx = self._ctx
        factory, candidates = ctx.host.plan.optimisers[optimiser], await self.candidates()
        seed, rounding = ctx.study.config.seed, (await self._meter.stores.pool(ctx.store)).description.rounding
        return self._meter.optimiser_of(ctx.store).proposer(factory, problem, seed, candidates, rounding)

    async def register(
        self, store: str, load: Callable[..., object], outputs: Sequence[str], settings: Mapping[str, Any]
    ) -> Store:
        return await self._meter.stores.register(store, self._ctx.folder, name_of_loader(load), outputs, settings)

    async def self_report(self, rows: Sequence[tuple[Design, Outputs]], store: str) -> Batch:
        return await self._meter.report(rows, self._ctx.order(store))
