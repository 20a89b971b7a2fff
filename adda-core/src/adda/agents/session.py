"""One agent's turn at work, and the dispatcher through which each of its tool calls passes."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from adda.agents.briefing import briefing
from adda.agents.context import Context
from adda.agents.gates import pass_gates, settled
from adda.agents.host import Host
from adda.agents.spending import cost_of, is_time_to_close
from adda.agents.text import clip, inert, note
from adda.api.backend import ToolResult, Usage
from adda.api.errors import AgentStuck, Hold, Refusal, suggest
from adda.record.delegations import Delegation
from adda.sandbox.sandbox import Sandbox
from adda.study.duration import clock


class Session:
    """What a backend is given. It reads `seat` and `opening()`, and calls tools until `finished`.

    `host`, `sandbox`, `spawn`, `play` and `children` are core's own.
    """

    def __init__(self, host: Host, agent: str, name: str, task: str, delegation: Delegation | None = None) -> None:
        self.host, self.name, self.task, self.delegation = host, name, task, delegation
        self.study, self.record = host.plan.study, host.writer.record
        self.seat, self._member = host.plan.seats[agent], host.plan.team.members[agent]
        self.folder = host.run_dir / "work" / name
        self.notes: list[str] = []
        self.for_parent: list[str] = []
        self.children: dict[str, asyncio.Task[None]] = {}
        self.calls_left: int | None = None
        self.finished = False
        self._answer: Any = None
        self._warned: set[str] = set()
        self._one_at_a_time = asyncio.Lock()

    @property
    def ending(self) -> str | None:
        """The tool that finishes this session: Done, Report or Verdict. An advisor may just answer in words."""
        return self._member.ending

    @property
    def isolated(self) -> bool:
        return self._member.isolated

    @property
    def sandbox(self) -> Sandbox:
        return self.host.sandbox.reading(self.folder if self.isolated else self.host.run_dir)

    @property
    def time_left(self) -> float | None:
        """Seconds of the study's `budget`, below zero once it is passed."""
        return self.host.time_left

    def opening(self) -> str:
        """The first message: the brief, what the record now holds, and the task."""
        text = "\n\n".join([briefing(Context(self), self.task), *self._take_notes()])
        self.log("user", text=text)
        return text

    async def call(self, tool: str, arguments: Mapping[str, Any] | str = "") -> ToolResult:
        """Validate, pass the gates and run. All that the result tells of is durable by then."""
        async with self._one_at_a_time:
            self.log("call", tool=tool, arguments=arguments)
            try:
                text = inert(clip(await self._dispatch(tool, arguments)))
                result = ToolResult("\n".join([*self._take_notes(), text]).rstrip() or "OK.")
            except Hold as hold:
                result = ToolResult("\n".join([note(str(hold)), *self._take_notes()]))
            except Refusal as refusal:
                Context(self).diagnose("ERROR_RETURN", clip(str(refusal), 1000), tool=tool[:100])
                result = ToolResult("\n".join([f"ERROR: {inert(clip(str(refusal)))}", *self._take_notes()]), True)
            if self.calls_left is not None:
                self.calls_left -= 1
                self.finished |= self.calls_left <= 0
            self.host.writer.sync()
            self.log("result", tool=tool, text=result.text)
            return result

    def count(self, usage: Usage) -> float | None:
        """Record one model call, and give its cost if that is known."""
        backend = self.host.plan.backends[self.seat.backend]
        usage = replace(usage, cost_usd=cost_of(usage, self.seat, backend, self.study.config))
        self.host.writer.append("usage", agent=self.seat.agent, model=self.seat.model, **asdict(usage))
        return usage.cost_usd

    def log(self, role: str, **content: Any) -> None:
        """Add to this session's transcript. Tool calls and their results are added without this."""
        with (self.host.run_dir / "debug" / "transcripts" / f"{self.name}.jsonl").open("a") as file:
            file.write(json.dumps({"time": round(time.time(), 3), "role": role, **content}, default=str) + "\n")

    def finish(self, answer: Any) -> None:
        """A backend calls this only for an advisor, with its words."""
        self.finished, self._answer = True, answer

    def spawn(self, agent: str, name: str, task: str, delegation: Delegation | None = None) -> Session:
        return Session(self.host, agent, name, task, delegation)

    async def play(self) -> Any:
        """Have the backend play this session out, and give what it finished with."""
        self.host.writer.append("session.started", name=self.name, agent=self.seat.agent, position=self.seat.position)
        self.log("system", text=self.seat.prompt, tools=[asdict(schema) for schema in self.seat.tools])
        try:
            await self.host.plan.backends[self.seat.backend].run(self)
        finally:
            answered, self.finished = self.finished, True
            for child in self.children.values():
                child.cancel()
            if self.children:
                await asyncio.wait(self.children.values())
            self.host.writer.append("session.ended", name=self.name)
        if self.ending and not answered:
            raise AgentStuck(f"{self.seat.agent} stopped without calling {self.ending}.")
        return self._answer

    async def _dispatch(self, tool: str, arguments: Mapping[str, Any] | str) -> str:
        if self.finished:
            raise Refusal("This session is over. Make no more calls.")
        signature, team = self._member.tools.get(tool), self.host.plan.team
        if signature is None:
            raise Refusal(f'You hold no tool named "{tool}". {suggest(tool, self._member.tools)}')
        ctx = Context(self, tool, dict(signature.read(arguments)))
        self.host.writer.append("tool", session=self.name, name=tool)
        if tool != "Done":  # whose gates are a rung of the closing ladder
            await pass_gates(team.gates_on(tool), ctx)
        given = {name: ctx.args[name] for name in signature.own} | ({"ctx": ctx} if signature.takes_context else {})
        answer = await settled(signature.tool.function(**given))
        text = "" if answer is None else answer if isinstance(answer, str) else json.dumps(answer, default=str)
        await pass_gates(team.gates_on(f"after:{tool}", "after:*"), replace(ctx, result=text))
        return text

    def _take_notes(self) -> list[str]:
        """What is left once the session has finished is passed to whoever delegated it."""
        if self.finished or self.seat.position == "advisor":
            return []
        self._watch_budgets()
        notes, self.notes = self.notes, []
        return [note(text) for text in notes]

    def _watch_budgets(self) -> None:
        if self.seat.position == "reviewer":
            return
        config, left = self.study.config, self.host.time_left
        warnings = []
        if config.eval_budget and self.record.evaluations.charged >= config.eval_budget:
            warnings.append(f"The budget of {config.eval_budget} evaluations is spent. Work with what is recorded.")
        if is_time_to_close(self.host.writer, config):
            warnings.append(f"The budget for model calls is nearly spent. Finish now, with {self.ending}.")
        if config.budget and left is not None and left < 0:
            warnings.append(f"The time budget of {clock(config.budget)} is spent. Finish now, with {self.ending}.")
        elif config.budget and left is not None and left < config.budget / 5:
            warnings.append("Less than a fifth of the time budget is left. Start no long work.")
        self.notes += [warning for warning in warnings if warning not in self._warned]
        self._warned.update(warnings)
