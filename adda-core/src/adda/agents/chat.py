"""The loop that lets a chat model play a session."""

import json
import re
from abc import abstractmethod
from dataclasses import replace
from itertools import count

from adda.agents.asking import ask
from adda.agents.text import clip, note, tagged
from adda.api.backend import Backend, Conversation, Reply, Session, ToolCall, ToolResult, Turn
from adda.errors import AgentStuck, ContextOverflow, Refusal
from adda.plan.arguments import as_mapping

_SILENT_TURNS = 4
_FAILING_TURNS = 12
_FUTILE_RESTARTS = 2
_HANDOVER = (
    "Your history has outgrown the model's window and is about to be cleared. Call no tool. In under 300 words, write "
    "what you will need to go on: what you did and learned that is not on the record, your files, and your next step."
)


class ChatBackend(Backend):
    """A backend for a chat model, which needs only `complete`. History is only appended to, so that caches hit."""

    @abstractmethod
    async def complete(self, conversation: Conversation) -> Reply:
        """One try at one model call. Raises `TryAgain`, `BrokenReply`, `ContextOverflow` or another `BackendError`."""

    async def run(self, session: Session) -> None:
        limits, seat = session.study.config.runtime, session.seat
        conversation, futile = Conversation(seat, _sendable(session.opening())), 0
        for _ in range(limits.max_turns):
            try:
                reply = await ask(self.complete, session, conversation)
            except ContextOverflow as overflow:
                futile = futile + 1 if len(conversation.turns) < 2 else 0
                if not conversation.turns or futile > _FUTILE_RESTARTS:
                    raise
                session.context.diagnose("CONTEXT_OVERFLOW", str(overflow))
                conversation = _afresh(session, await self._summary(session, conversation))
                continue
            if not reply.calls and not session.ending:
                return session.finish(reply.text.strip() or None)
            turn = await _answer(session, reply, conversation)
            if session.finished:
                return None
            conversation = replace(conversation, turns=(*conversation.turns, turn))
            _stop_if_stuck(conversation)
        raise AgentStuck(f"{seat.agent} had not finished after {limits.max_turns} model calls (runtime.max_turns).")

    async def _summary(self, session: Session, conversation: Conversation) -> str:
        """The agent's notes to itself. The last results are what did not fit, so it is shown only their gist."""
        *earlier, last = conversation.turns
        results = [replace(result, text=clip(result.text, 300)) for result in last.results]
        results[-1:] = [replace(result, text=f"{result.text}\n{note(_HANDOVER)}") for result in results[-1:]]
        asking = replace(conversation, turns=(*earlier, Turn(last.reply, tuple(results), note(_HANDOVER))))
        try:
            written = (await ask(self.complete, session, asking)).text
        except ContextOverflow:
            written = ""
        return clip(written, 4000) or "\n".join(turn.reply.text for turn in conversation.turns).strip()[-2000:]


async def _answer(session: Session, reply: Reply, conversation: Conversation) -> Turn:
    """Run the reply's calls in order. The turn that this gives is valid history, whatever the model sent."""
    if not reply.calls:
        reminder = f"Nothing happens until you call a tool, and text is not read as a call. End with {session.ending}."
        return Turn(reply, reminder=note(f"Your reply was cut off. {reminder}" if reply.cut else reminder))
    taken = {call.id for turn in conversation.turns for call in turn.reply.calls}
    calls: list[ToolCall] = []
    results = []
    for call in reply.calls:
        if reply.cut and call is reply.calls[-1]:
            results.append(ToolResult("ERROR: Not run: your reply was cut off in this call. Send a shorter one.", True))
        elif call.name == "Done" and any(earlier.name == "Done" for earlier in calls):
            results.append(ToolResult(note("Not run: read the answer to Done before you call it again.")))
        elif session.finished:
            results.append(ToolResult("Not run: the session is over."))
        else:
            result = await session.call(call.name, call.arguments)
            results.append(replace(result, text=_sendable(result.text)))
        spare = (made for n in count(len(taken)) if (made := f"adda{n:05}") not in taken)
        call_id = call.id if call.id and call.id not in taken else next(spare)
        name = re.sub(r"[^\w-]", "_", call.name, flags=re.ASCII)[:64] or "unnamed"
        taken.add(call_id)
        try:
            # Python reads NaN and 1e999, but no server takes them back.
            arguments = json.loads(json.dumps(as_mapping(call.arguments)), parse_constant=str)
        except Refusal:
            arguments = {}
        calls.append(ToolCall(call_id, name, arguments))
    return Turn(replace(reply, calls=tuple(calls)), tuple(results))


def _sendable(text: str) -> str:
    """A file name that is not UTF-8 holds surrogates, which no request can carry."""
    return text.encode(errors="replace").decode()


def _stop_if_stuck(conversation: Conversation) -> None:
    seat, turns = conversation.seat, conversation.turns
    who = f"{seat.agent} ({seat.backend}/{seat.model})"
    if len(turns) >= _SILENT_TURNS and not any(turn.results for turn in turns[-_SILENT_TURNS:]):
        raise AgentStuck(
            f"{who} answered {_SILENT_TURNS} times without calling a tool. The likely cause is a model or server "
            f"without tool support. It last said: {clip(turns[-1].reply.text, 400)!r}"
        )
    recent = [result for turn in turns[-_FAILING_TURNS:] for result in turn.results]
    if len(turns) >= _FAILING_TURNS and all(result.is_error for result in recent):
        last = clip(recent[-1].text, 400)
        raise AgentStuck(f"{who} got only errors for {_FAILING_TURNS} turns. Try a stronger model. The last: {last}")


def _afresh(session: Session, summary: str) -> Conversation:
    session.context.warn(
        "Your history outgrew the model's window and was cleared. The record above is current: go on from there, "
        "and repeat no work that is on it."
    )
    parts = [session.opening(), *([tagged("your_own_notes", summary)] if summary else [])]
    return Conversation(session.seat, _sendable("\n\n".join(parts)))
