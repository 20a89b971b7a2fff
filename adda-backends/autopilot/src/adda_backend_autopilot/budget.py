"""How many evaluations autopilot allows itself."""

import math

from adda import Context, Session


def total(session: Session) -> int:
    """With no budget in the config, enough for a search over that many variables."""
    config = session.study.config
    limits = [limit for limit in (config.eval_budget, config.eval_limit) if limit is not None]
    return min(limits, default=20 + 20 * len(Context(session).space or ()))


def left(session: Session) -> int:
    return max(0, total(session) - session.record.evaluations.charged)


def unread(session: Session) -> int | None:
    """How many of a table's designs have not been evaluated; None if the evaluator is no table."""
    evaluations = session.record.evaluations
    size = evaluations.trusted[0].size
    return size and size - sum(
        row.state == "ok" and not row.repeats for row in evaluations.admissible(evaluations.rows)
    )


def is_noisy(session: Session) -> bool:
    """Whether any design has given two different values of the objective."""
    evaluations = session.record.evaluations
    return any(evaluations.result(row.id).spread for row in evaluations.rows if row.repeats)


def tried(session: Session) -> int:
    return len({tuple(row.inputs.values()) for row in session.record.evaluations.rows if row.state == "ok"})


def enough(session: Session) -> float:
    """How many designs must be scored before a run says anything of the space."""
    return min(2 * len(Context(session).space or {}) + 2, _size_of_space(session))


def _size_of_space(session: Session) -> float:
    if tables := [store.size for store in session.record.evaluations.trusted if store.size]:
        return tables[0]
    size = 1.0
    for variable in (session.study.config.design_space or {}).values():
        if variable.choices:
            size *= len(variable.choices)
        else:
            size *= variable.bounds[1] - variable.bounds[0] + 1 if variable.type == "integer" else math.inf
    return size if session.study.config.design_space else math.inf
