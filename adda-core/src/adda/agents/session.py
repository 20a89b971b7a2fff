"""A live `Session`: the dispatcher through which each of an agent's tool calls passes."""

import asyncio
import json
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from typing import Any

from adda.agents.assignment import Assignment
from adda.agents.briefing import briefing
from adda.agents.context import LiveContext
from adda.agents.gates import awaited
from adda.agents.host import Host
from adda.agents.spending import cost_of, is_time_to_close, reserving
from adda.agents.text import clip, inert, note
from adda.api.backend import Conversation, Reservation, Session, ToolResult, Usage
from adda.errors import AgentStuck, Hold, Refusal, did_you_mean
from adda.events import ModelCalled, SessionEnded, SessionStarted, ToolCalled
from adda.study.duration import clock


async def play(host: Host, assignment: Assignment) -> Any:
    """Have the agent's backend carry out an assignment, and give what it finished with."""
    session, seat = _LiveSession(host, assignment), assignment.seat
    host.writer.append(SessionStarted(assignment.name, seat.agent, seat.position))
    session.log("system", text=seat.prompt, tools=[asdict(schema) for schema in seat.tools])
    try:
        await host.plan.backends[seat.backend].run(session)
    finally:
        answered = assignment.finished
        assignment.finished = True
        for child in assignment.children.values():
            child.cancel()
        if assignment.children:
            await asyncio.wait(assignment.children.values())
        host.writer.append(SessionEnded(assignment.name))
    if session.ending and not answered:
        raise AgentStuck(f"{seat.agent} stopped without calling {session.ending}.")
    return assignment.answer


class _LiveSession(Session):
    context: LiveContext

    def __init__(self, host: Host, assignment: Assignment) -> None:
        self.context, self.ending = LiveContext.of(host, assignment), assignment.member.ending
        self._host, self._assignment = host, assignment
        self._backend = host.plan.backends[assignment.seat.backend]
        self._warned: set[str] = set()
        self._one_at_a_time = asyncio.Lock()

    @property
    def finished(self) -> bool:
        return self._assignment.finished

    def opening(self) -> str:
        text = "\n\n".join([briefing(self.context), *self._take_notes()])
        self.log("user", text=text)
        return text

    async def call(self, tool: str, arguments: Mapping[str, Any] | str = "") -> ToolResult:
        assignment = self._assignment
        async with self._one_at_a_time:
            # Many calls never wait for anything. A backend that loops on those must still be stoppable.
            await asyncio.sleep(0)
            self.log("call", tool=tool, arguments=arguments)
            try:
                answer = inert(clip(await self._dispatch(tool, arguments)))
                result = ToolResult("\n".join([*self._take_notes(), answer]).rstrip() or "OK.", answer=answer)
            except Hold as hold:
                result = ToolResult("\n".join([note(str(hold)), *self._take_notes()]))
            except Refusal as refusal:
                self.context.diagnose("ERROR_RETURN", clip(str(refusal), 1000), tool=tool[:100])
                result = ToolResult("\n".join([f"ERROR: {inert(clip(str(refusal)))}", *self._take_notes()]), True)
            if assignment.calls_left is not None:
                assignment.calls_left -= 1
                assignment.finished |= assignment.calls_left <= 0
            self._host.writer.sync()
            self.log("result", tool=tool, text=result.text)
            return result

    def reserve(self, conversation: Conversation) -> AbstractContextManager[Reservation]:
        return reserving(conversation, self._backend, self.study.config, self._host.writer)

    def count(self, usage: Usage) -> float | None:
        usage = replace(usage, cost_usd=cost_of(usage, self.seat, self._backend, self.study.config))
        self._host.writer.append(ModelCalled(self.seat.agent, self.seat.model, **asdict(usage)))
        return usage.cost_usd

    def log(self, role: str, **content: Any) -> None:
        with (self._host.run_dir / "debug" / "transcripts" / f"{self._assignment.name}.jsonl").open("a") as file:
            file.write(json.dumps({"time": round(time.time(), 3), "role": role, **content}, default=str) + "\n")

    def finish(self, answer: Any) -> None:
        self._assignment.finish(answer)

    async def _dispatch(self, tool: str, arguments: Mapping[str, Any] | str) -> str:
        if self.finished:
            raise Refusal("This session is over. Make no more calls.")
        held = self._assignment.member.tools
        if (signature := held.get(tool)) is None:
            raise Refusal(f'You hold no tool named "{tool}". {did_you_mean(tool, held)}')
        ctx = replace(self.context, tool=tool, args=dict(signature.read(arguments)))
        self._host.writer.append(ToolCalled(self._assignment.name, tool))
        if tool != "Done":  # whose gates are a rung of the closing ladder
            await ctx.pass_gates(tool)
        given = {name: ctx.args[name] for name in signature.own} | ({"ctx": ctx} if signature.takes_context else {})
        answer = await awaited(signature.tool.function(**given))
        text = "" if answer is None else answer if isinstance(answer, str) else json.dumps(answer, default=str)
        await replace(ctx, result=text).pass_gates(f"after:{tool}", "after:*")
        return text

    def _take_notes(self) -> list[str]:
        """The notes that the agent has not yet seen. Those left when it finishes go to whoever delegated to it."""
        if self.finished or self.seat.position == "advisor":
            return []
        new = [warning for warning in self._budget_warnings() if warning not in self._warned]
        self._warned.update(new)
        notes = dict.fromkeys([*self._assignment.notes, *new])
        self._assignment.notes.clear()
        return [note(text) for text in notes]

    def _budget_warnings(self) -> list[str]:
        if self.seat.position == "reviewer":
            return []
        config, budget, left = self.study.config, self.record.budget, self.time_left
        warnings = []
        if budget.eval_budget and budget.is_spent:
            warnings.append(f"The budget of {budget.eval_budget} evaluations is spent. Work with what is recorded.")
        if is_time_to_close(self._host.writer, config):
            warnings.append(f"The budget for model calls is nearly spent. Finish now, with {self.ending}.")
        if config.budget and left is not None and left < 0:
            warnings.append(f"The time budget of {clock(config.budget)} is spent. Finish now, with {self.ending}.")
        elif config.budget and left is not None and left < config.budget / 5:
            warnings.append("Less than a fifth of the time budget is left. Start no long work.")
        return warnings
