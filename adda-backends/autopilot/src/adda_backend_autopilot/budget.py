"""How many evaluations autopilot allows itself."""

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
