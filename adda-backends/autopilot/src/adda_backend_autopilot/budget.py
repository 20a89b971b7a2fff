"""How many evaluations autopilot allows itself."""

from adda.backends import Session
from adda.problem import design_key
from adda.results import left_to_search


def left(session: Session) -> int:
    """What this session may still spend. With no budget in the config, enough for a search over its variables."""
    budget = session.record.budget
    allowed = budget.left(session.context.delegation_id)
    if allowed is not None and (budget.total is not None or session.delegation):
        return allowed
    return max(0, int(20 + 20 * len(session.context.space) - budget.spent))


def left_for_search(session: Session) -> int:
    """The same, less what is kept back for confirming the answer."""
    allowed = left_to_search(session.record, session.context.delegation_id)
    return max(0, left(session) - 1) if session.record.budget.total is None and not session.delegation else allowed or 0


def attempted(session: Session) -> int:
    """How many distinct designs have been tried, with or without success."""
    rows = session.record.evaluations.admissible(session.record.evaluations.rows)
    return len({design_key(row.inputs) for row in rows if row.state == "ok" or row.has_failed})


def tried(session: Session) -> int:
    """How many distinct designs have been scored."""
    evaluations = session.record.evaluations
    return sum(len(evaluations.scoreboard(store.name)) for store in evaluations.trusted)


def unread(session: Session) -> int | None:
    """How many of a table's designs have not been evaluated; None if the evaluator is no table."""
    size = _size_of_table(session)
    return size and size - tried(session)


def enough(session: Session) -> float:
    """How many designs must be scored before a run says anything of the space."""
    space = session.context.space
    wanted = 2 * len(space) + 1
    return int(min(wanted, _size_of_table(session) or (space.size if space else wanted)))


def _size_of_table(session: Session) -> int | None:
    return next((store.size for store in session.record.evaluations.trusted if store.size), None)
