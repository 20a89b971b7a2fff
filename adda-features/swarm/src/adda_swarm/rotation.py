"""Which agents change lab. It is a pure function of the attempts and the seed."""

import math
import random
from collections import Counter

from adda_swarm.commons.members import lab_of
from adda_swarm.commons.standings import Standings
from adda_swarm.settings import Swarm


def moves_of(cycle: int, swarm: Swarm, standings: Standings, seed: int) -> dict[str, int]:
    """Each mover's new lab. Where a move would unbalance the labs, that lab's own nominee goes the other way."""
    rules, at = swarm.labs.rotation, cycle * swarm.labs.rotation.every
    labs = {agent: lab_of(agent, swarm, standings) for agent in swarm.workers}
    made = {agent: [entry.merit for entry in standings.by_agent[agent] if entry.number <= at] for agent in labs}
    form = {
        agent: max((merit for merit in merits[-rules.rank_window :] if merit is not None), default=-math.inf)
        for agent, merits in made.items()
    }
    nominees: dict[int, str] = {}
    strength: dict[int, float] = {}
    for agent in sorted(labs, key=lambda agent: -form[agent]):
        strength.setdefault(labs[agent], form[agent])
        rested = agent not in standings.moved or at - standings.moved[agent][1] >= rules.rotation_cooldown
        if rested and len(made[agent]) >= rules.min_evals and form[agent] > -math.inf:
            nominees.setdefault(labs[agent], agent)

    sizes, moves, chance = Counter(labs.values()), dict[str, int](), random.Random(f"{seed} {cycle}")
    for home, agent in nominees.items():
        room = 0 if agent in moves else rules.max_per_cycle - len(moves)
        swappable = [lab for lab, other in nominees.items() if room >= 2 and other not in moves]
        options = [lab for lab in strength if lab != home and room and (sizes[lab] < sizes[home] or lab in swappable)]
        if not options:
            continue
        options.sort(key=lambda lab: (strength[lab], lab))
        match rules.dest_weighting:
            case "weakest":
                lab = options[0]
            case "score":
                lab = chance.choices(options, range(1, len(options) + 1))[0]
            case "uniform":
                lab = chance.choice(options)
            case "round_robin":
                lab = min(options, key=lambda lab: (lab - home - 1 - (cycle - 1) % (len(sizes) - 1)) % len(sizes))
        moves[agent] = lab
        if sizes[lab] < sizes[home]:
            sizes.update({lab: 1, home: -1})
        else:
            moves[nominees[lab]] = home
    return moves
