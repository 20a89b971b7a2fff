"""What happens after each of a worker's calls: labs rotate when that is due, and the worker is told its news."""

from adda import Context
from adda_swarm.cadence import due, words_for
from adda_swarm.commons.standings import Standings
from adda_swarm.events import Rotated, Told
from adda_swarm.rotation import moves_of
from adda_swarm.settings import swarm_of
from adda_swarm.tools.attempts import describe
from adda_swarm.work import WorkItems


def rotate_if_due(ctx: Context) -> None:
    swarm = swarm_of(ctx.study)
    rules = swarm.labs.rotation
    while rules.enabled and swarm.labs.count > 1:
        standings = ctx.record.fold(Standings)
        if (at := (cycle := standings.cycles + 1) * rules.every) > len(standings.real):
            return
        moves = moves_of(cycle, swarm, standings, ctx.study.config.seed)
        line = ", ".join(f"{agent} moves to lab {lab}" for agent, lab in moves.items())
        ctx.append(Rotated(cycle, at, moves, line))


def news(ctx: Context) -> str | None:
    if not ctx.delegation or ctx.seat.agent != "swarm_worker" or ctx.tool == "Report":
        return None
    rotate_if_due(ctx)
    swarm, agent = swarm_of(ctx.study), ctx.delegation.args["agent"]
    standings, work = ctx.record.fold(Standings), ctx.record.fold(WorkItems)
    made = standings.by_agent[agent]
    new, with_notes = made[work.told[agent] :], ctx.seat.holds("WriteNote")
    lines = [words_for(action, with_notes) for entry in new for action in due(swarm.agents.cadence, standings, entry)]
    lines += work.unread[agent]
    if new or lines:
        ctx.append(Told(agent, len(made), line=describe(new[-1]) if new and swarm.verbose else ""))
    return "\n".join(lines)
