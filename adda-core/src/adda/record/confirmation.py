"""Whether the run's answer has to be confirmed, what is kept back for that, and how it stands."""

from adda.problem.confirmation import kept_back
from adda.record.record import Record
from adda.record.trials import SELF_REPORTED, Store


def needs_confirming(record: Record, store: Store) -> bool:
    """A table or an agent's word would only say the same again, and the user may vouch for an evaluator."""
    vouched_for = store.is_users and record.outcome.start.deterministic
    return store.size is None and store.evidence != SELF_REPORTED and not vouched_for


def reserve(record: Record) -> int:
    """How many evaluations of the budget a search leaves, so that the answer can be confirmed within it."""
    evaluations = record.evaluations
    stores = (store for store in evaluations.trusted if needs_confirming(record, store))
    total = record.budget.total or 0
    return min(max((kept_back(evaluations.scoreboard(store.name), total) for store in stores), default=0), total // 2)


def left_to_search(record: Record, delegation: str | None = None) -> int | None:
    """What a delegation, or the run, may still spend on new designs; None if nothing limits it."""
    return record.budget.left(delegation, keeping=reserve(record))


def why_unconfirmed(record: Record) -> str | None:
    """None if the headline is confirmed, needs no confirming, or there is none."""
    headline, evaluations = record.headline, record.evaluations
    if not headline or record.format == 1 or not needs_confirming(record, evaluations.stores[headline.store]):
        return None
    last = evaluations.confirmation
    if last and last.confirmed and evaluations.is_same_design(last.id, headline.id):
        return None
    if not last or not last.needed:
        return f"{headline.id} is not confirmed: it failed, or lay too near a limit, when it was evaluated again"
    return (
        f"{headline.id} is not confirmed, and the budget is spent. About {last.needed} more "
        f"{'evaluation' if last.needed == 1 else 'evaluations'} would settle it: raise the budget and resume"
    )
