"""What the lead and the reviewer of a resumed run are told of the answer that it gave before."""

from collections.abc import Iterator
from difflib import unified_diff

from adda.agents.text import clip
from adda.record.closes import Close
from adda.record.record import Record

# The settings that bear on the answer, as the user knows them.
_SETTINGS = ("eval_budget", "eval_limit", "budget", "budget_usd", "players", "features_off", "seed")


def describe_follow_up(record: Record) -> str:
    """The last close, after the last GATED one if that is another, and what has changed since."""
    outcome = record.outcome
    last, standing = outcome.earlier[-1], outcome.earlier_answer
    lines = [*(_describe(standing) if standing and standing is not last else ()), *_describe(last)]
    lines += [*_changes(last, record)] or ["Neither the problem statement nor a setting has changed since."]
    lines.append("The user has that answer. A new summary must stand by itself, and say where it differs.")
    if last.headline_id:
        lines.append(f"{last.headline_id} stays the headline unless Done names another.")
    if any(close.deliverables for close in outcome.earlier):
        lines.append("Its deliverables stay among the run's, unless Done gives a new file of the same name.")
    return "\n".join(lines)


def describe_carried_over(record: Record) -> Iterator[str]:
    """What a request to close takes from the earlier close, for the lead to check."""
    outcome = record.outcome
    if (named := outcome.headline_id) and not outcome.requested_headline:
        if why := record.evaluations.why_not_headline(named):
            yield f"The earlier close named {named}, which can no longer be the headline: {why}. Say so."
        else:
            yield f"The earlier close named {named} as the headline. To change that, give another as headline."
    if old := [name for name in outcome.deliverables if outcome.is_carried_over(name)]:
        yield f"Deliverables that stay from the earlier close: {', '.join(old)}. Replace any that is out of date."


def _describe(close: Close) -> Iterator[str]:
    yield f"This run closed before, as {close.status}: {close.reason.rstrip('.')}."
    if close.kept and close.kept.result:
        yield f"Its headline was {close.kept.result} at {close.kept.design}"
    yield f"Its summary was: {clip(close.summary)}" if close.summary else "It had no summary."
    if close.files:
        yield f"Its files are kept in the run's folder: {', '.join(path for _, path in close.files)}"


def _changes(close: Close, record: Record) -> Iterator[str]:
    then, now = close.start, record.outcome.start
    if then.brief != now.brief:
        # The first two lines of a diff only name its files.
        diff = list(unified_diff(then.brief.splitlines(), now.brief.splitlines(), n=0, lineterm=""))[2:]
        edits = "\n".join(f"{line[0]} {line[1:]}" for line in diff if line[0] != "@" and line[1:].strip())
        yield f"The user has changed the problem statement since (+ is new, - is gone):\n{clip(edits)}"
    for key in _SETTINGS:
        if getattr(then, key) != getattr(now, key):
            yield f"{key} has changed from {getattr(then, key)} to {getattr(now, key)}."
