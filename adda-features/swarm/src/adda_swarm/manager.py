"""Keeps the workers and coordinators going until a stop condition is met. All that it knows is on the record."""

import asyncio
import math
import time
from collections import Counter
from dataclasses import asdict, dataclass

from adda import Context, Refusal, StudyError
from adda.commands import read_config
from adda.features import Delegated
from adda_swarm.commons.attempts import inbox_of, read_attempt
from adda_swarm.commons.standings import IMPORTED, Standings, ranked
from adda_swarm.evaluator import Grading, seed_files
from adda_swarm.events import Imported, ItemAdded, Stopped
from adda_swarm.notices import rotate_if_due
from adda_swarm.repository import create_repository, repository
from adda_swarm.settings import most_attempts, seeded_work, swarm_of
from adda_swarm.tools.attempts import describe, why_over
from adda_swarm.work import WorkItems

_TICK_SECONDS = 0.05
_FRUITLESS_SESSIONS = 3
_PERSONAS = (
    "Refine: make small, measured changes to the best known approach.",
    "Explore: try an approach that nobody has tried.",
    "Theorise: work out what limits the score before you change anything.",
    "Simplify: remove whatever does not earn its place.",
    "Combine: join the strong parts of different approaches.",
    "Doubt: test what everyone has assumed.",
    "Tune: search the parameters of what exists, systematically.",
    "Borrow: bring in a method from another field.",
)


@dataclass(frozen=True)
class _Shift:
    session: Delegated
    progress: int


async def search(ctx: Context) -> str:
    why = await _Manager(ctx).run()
    ctx.append(Stopped(f"The search is over: {why}"))
    where = f" The best attempt's code is in {best}/." if (best := export_headline(ctx)) else ""
    leaders = "".join(f"\n{describe(entry)}" for entry in ranked(ctx.record.fold(Standings).real)[:5])
    return f"The search is over: {why}. Agents that were still at work were stopped.{where}{leaders}"


def export_headline(ctx: Context) -> str | None:
    headline = ctx.record.headline
    if not headline or "commit" not in headline.inputs or not ctx.record.fold(Standings).real:
        return None
    with repository(ctx.run_dir) as repo:
        repo.check_out(str(headline.inputs["commit"]), ctx.run_dir / "best")
        repo.move("best", str(headline.inputs["commit"]))
    ctx.publish("Code", ctx.run_dir / "best")
    return "best"


class _Manager:
    def __init__(self, ctx: Context) -> None:
        self._ctx, self._swarm = ctx, swarm_of(ctx.study)
        self._shifts: dict[str, _Shift] = {}
        self._fruitless = Counter[str]()
        self._consulted: dict[str, int] = {}
        self._unreadable: set[str] = set()
        self._has_limit = any(
            limit is not None for limit in (most_attempts(ctx), self._swarm.stop.score_threshold, ctx.time_left)
        )

    @property
    def _standings(self) -> Standings:
        return self._ctx.record.fold(Standings)

    @property
    def _work(self) -> WorkItems:
        return self._ctx.record.fold(WorkItems)

    async def run(self) -> str:
        ctx = self._ctx
        self._prepare()
        try:
            while not (why := why_over(ctx)) or self._standings.pending:
                await self._import()
                await self._end_shifts()
                if not why_over(ctx, len(self._standings.pending)):
                    await self._begin_shifts()
                if not self._shifts:
                    return why_over(ctx) or "no agent had more to try"
                tasks = [shift.session.task for shift in self._shifts.values()]
                await asyncio.wait(tasks, timeout=_TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        finally:
            await asyncio.gather(*(shift.session.cancel() for shift in self._shifts.values()))
        rotate_if_due(ctx)
        await self._import()
        return why

    def _prepare(self) -> None:
        ctx, grading = self._ctx, self._ctx.study.config.evaluator.extra.get("grader")
        create_repository(ctx.run_dir)
        with repository(ctx.run_dir) as repo:
            if not (seed := repo.head("seed")):
                files = seed_files(ctx.study, read_config(Grading, grading)) if grading else {}
                repo.move("seed", seed := repo.commit(files, None, "adda", "Seed"))
            for agent in (agent for agent in self._swarm.workers if not repo.head(agent)):
                repo.check_out(seed, ctx.run_dir / "work" / agent)
                repo.move(agent, seed)
        for item in (item for item in seeded_work(ctx.study) if item.id not in self._work.items):
            ctx.append(ItemAdded(item.id, item.goal, item.after, worker=None))

    async def _import(self) -> None:
        ctx, goal = self._ctx, self._ctx.record.problem.goal
        assert goal
        for path in (*inbox_of(ctx.study.dir), *inbox_of(ctx.run_dir)):
            if path.name not in self._standings.imported and path.name not in self._unreadable:
                try:
                    attempt = read_attempt(path)
                    score = math.nan if attempt.score is None else attempt.score
                    if not ctx.record.problem.space:
                        await ctx.meter.self_report([({"commit": attempt.commit_hash}, {goal.column: score})], IMPORTED)
                except (StudyError, Refusal) as error:
                    self._unreadable.add(path.name)
                    ctx.diagnose("ATTEMPT_NOT_IMPORTED", str(error))
                    continue
                known = asdict(attempt) | {"score": score if math.isfinite(score) else None}
                ctx.append(Imported(path.name, known))
                ctx.diagnose("UNSTAMPED_ROWS", f"{path.name} was imported as self-reported.")

    def _progress(self, agent: str) -> int:
        """What an agent has to show for its sessions so far."""
        if team := self._swarm.teams.get(agent):
            return sum(item.worker in team for item in self._work.items.values())
        return len(self._standings.by_agent[agent])

    async def _end_shifts(self) -> None:
        for agent, shift in list(self._shifts.items()):
            delegation, standings = shift.session.delegation, self._standings
            quiet = time.time() - standings.active.get(delegation.id, math.inf)
            if (
                not shift.session.task.done()
                and delegation.id not in standings.pending
                and quiet > self._swarm.agents.timeout
            ):
                self._ctx.diagnose("AGENT_STALLED", f"{agent} did nothing for {quiet:.0f} s, and is restarted.")
                await shift.session.cancel()
            if shift.session.task.done():
                del self._shifts[agent]
                reported = self._ctx.record.delegations[delegation.id].state == "finished"
                if reported and (delegation.args.get("item") or agent in self._swarm.teams):
                    self._fruitless[agent] = 0
                elif reported and (not self._has_limit or self._progress(agent) == shift.progress):
                    self._fruitless[agent] = _FRUITLESS_SESSIONS
                else:
                    self._fruitless[agent] = 0 if self._progress(agent) > shift.progress else self._fruitless[agent] + 1
                    self._consulted.pop(agent, None)

    async def _begin_shifts(self) -> None:
        swarm = self._swarm
        free = [name for name in (*swarm.workers, *swarm.teams) if name not in self._shifts]
        for agent in (name for name in free if self._fruitless[name] < _FRUITLESS_SESSIONS):
            if team := swarm.teams.get(agent):
                if self._needs_coordinating(agent, team):
                    task = f"You are {agent}. Your workers: {', '.join(team)}.\n{self._work.describe(team)}"
                    await self._begin(agent, "coordinator", task)
            elif item := self._work.ready_for(agent):
                earlier = "".join(f"\n{name} reported: {self._work.items[name].report[:1000]}" for name in item.after)
                await self._begin(agent, "swarm_worker", f"Do this, then Report. {item.goal}{earlier}", item=item.id)
            elif swarm.mode != "managed" and all(item.state != "waiting" for item in self._work.items.values()):
                await self._begin(agent, "swarm_worker", "Improve the score for as long as you have ideas.")

    def _needs_coordinating(self, coordinator: str, team: list[str]) -> bool:
        """An adviser looks again once its workers have made two attempts each; a manager, once an item is done."""
        if self._swarm.mode == "advisory":
            mark = sum(len(self._standings.by_agent[agent]) for agent in team) // (2 * len(team))
        elif any(agent not in self._shifts for agent in team):
            mark = sum(item.state == "done" and item.worker in (None, *team) for item in self._work.items.values())
        else:
            return False
        before, self._consulted[coordinator] = self._consulted.get(coordinator), mark
        return mark != before

    async def _begin(self, agent: str, target: str, task: str, **args: str) -> None:
        swarm = self._swarm
        if target == "swarm_worker":
            first, second = divmod(swarm.workers.index(agent), len(_PERSONAS))
            stance = [
                _PERSONAS[second],
                *([f"Second to that: {_PERSONAS[(second + first) % len(_PERSONAS)]}"] if first else []),
            ]
            task = " ".join([f"You are {agent}. {task}", *(stance if swarm.coordination.auto_personas else ())])
        progress, turns = self._progress(agent), swarm.agents.max_turns or None
        session = await self._ctx.delegate(target, task, {"agent": agent, **args}, folder=agent, max_calls=turns)
        self._shifts[agent] = _Shift(session, progress)
