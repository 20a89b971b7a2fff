"""The record in words, the same for agents, the terminal and the notebook."""

from collections import Counter
from collections.abc import Mapping, Sequence

from adda.record.evaluations import DEFAULT_STORE, Evaluation, Evaluations, Result, Store
from adda.record.record import Record
from adda.record.views import funnel, ranges
from adda.study.space import Value


def number(value: Value | None, digits: int = 7) -> str:
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def plural(count: int, noun: str = "evaluation") -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def values(named: Mapping[str, Value], digits: int = 7) -> str:
    return ", ".join(f"{name}={number(value, digits)}" for name, value in named.items())


def describe_result(result: Result, digits: int = 12) -> str:
    repeats = f" ({describe_repeats(result)})" if result.n > 1 else ""
    return f"{result.id}{_in(result.store)}: {values(result.outputs)} at {values(result.inputs, digits)}{repeats}"


def _in(store: str) -> str:
    return "" if store == DEFAULT_STORE else f" (in {store})"


def describe_store(evaluations: Evaluations, store: Store) -> str:
    text = f"{store.name}: {store.evidence}, revision {store.revision}, gives {', '.join(store.outputs)}"
    if missing := evaluations.unscored(store):
        return f"{text}; not scored, since it lacks {', '.join(missing)}"
    if store not in evaluations.trusted:
        best = evaluations.best([store])
        return f"{text}; cannot give the headline" + (f"; its best is {best.id}, {number(best.value)}" if best else "")
    return text


def describe_repeats(result: Result) -> str:
    if result.n == 1:
        return "evaluated once"
    if result.evidence == "lookup":
        return f"one design of the table, read {result.n} times"
    if result.spread == 0:
        return f"the same in {result.n} evaluations"
    return f"mean of {result.n}" + (f", standard deviation {number(result.spread, 3)}" if result.spread else "")


def describe_spending(record: Record) -> str:
    evaluations, budget = record.evaluations, record.outcome.start["eval_budget"]
    trouble = [f"{count} {state}" for state, count in evaluations.states.items() if count and state != "ok"]
    text = f"{evaluations.charged}" + ("" if budget is None else f" of {budget}")
    return f"{text} ({', '.join(trouble)})" if trouble else text


def describe_record(record: Record) -> str:
    """The budget, and the best design or, with no objective, the range of each output."""
    evaluations = record.evaluations
    lines = [f"Evaluations used: {describe_spending(record)}."]
    if best := evaluations.leader():
        lines.append(f"Best so far is {describe_result(best)}")
    elif not evaluations.objective:
        for name, ends in ranges(record).items():
            lines.append(f"{name} ranges from {number(ends['min'])} to {number(ends['max'])}.")
    elif evaluations.states["ok"]:
        lines.append("No feasible design so far.")
    if not all(store.is_users for store in evaluations.stores.values()):
        lines += [f"Store {describe_store(evaluations, store)}." for store in evaluations.stores.values()]
    if stages := funnel(record):
        lines.append(f"Evaluations that pass each stage: {values(stages)}.")
    return "\n".join(lines)


def describe_coverage(rows: Sequence[Evaluation]) -> str:
    """Where in the space these rows lie."""
    parts = []
    for name in list(dict.fromkeys(name for row in rows for name in row.inputs))[:20]:
        found = [row.inputs[name] for row in rows if name in row.inputs]
        if any(isinstance(value, str) for value in found):
            parts.append(f"{name} {', '.join(f'{label} ({n})' for label, n in Counter(found).most_common(6))}")
        else:
            parts.append(f"{name} {number(min(found), 3)} to {number(max(found), 3)}")
    return "; ".join(parts)


def describe_rows(record: Record, rows: Sequence[Evaluation], limit: int) -> str:
    lines = []
    for row in rows[:limit]:
        if row.state != "ok":
            found = f"{row.state}: {row.reason}" if row.reason else row.state
        elif why := record.evaluations.why_not_counted(row.id):
            found = f"{values(row.outputs)} (does not count: {why})"
        else:
            found = values(row.outputs)
        moved = f" (the table's nearest design, at distance {number(row.distance, 2)})" if row.distance else ""
        lines.append(f"{row.id}{_in(row.store)} {values(row.inputs, digits=12)}{moved} -> {found}")
    if len(rows) > limit:
        lines.append(f"... and {len(rows) - limit} more.")
    return "\n".join(lines)
