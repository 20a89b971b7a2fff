"""Who a worker or a coordinator is, and what of the commons it may see."""

from dataclasses import dataclass
from typing import Self

from adda import Context
from adda_swarm.commons.standings import Entry, Standings
from adda_swarm.settings import Swarm, swarm_of


def lab_of(agent: str, swarm: Swarm, standings: Standings) -> int:
    return standings.moved[agent][0] if agent in standings.moved else swarm.first_lab(agent)


@dataclass(frozen=True)
class Member:
    """A worker sees its own work and that of the lab which it is now in. A coordinator sees as its team does."""

    name: str
    team: list[str]
    labs: list[int]
    sees_attempts: bool
    standings: Standings

    @classmethod
    def of(cls, ctx: Context) -> Self:
        assert ctx.delegation
        swarm, standings, name = swarm_of(ctx.study), ctx.record.fold(Standings), ctx.delegation.args["agent"]
        team = swarm.teams[name] if name.startswith("coordinator") else [name]
        return cls(
            name, team, [lab_of(agent, swarm, standings) for agent in team], ctx.seat.holds("Leaderboard"), standings
        )

    def sees(self, author: str, lab: int) -> bool:
        return author in self.team or lab in self.labs

    def attempts(self) -> list[Entry]:
        if not self.sees_attempts:
            return self.standings.by_agent[self.name]
        return [entry for entry in self.standings.real if self.sees(entry.attempt.agent_id, entry.lab)]
