"""The record in words, the same for agents, the terminal and the notebook."""

from collections import Counter
from collections.abc import Mapping, Sequence

from adda.events import DEFAULT_STORE
from adda.problem import Value
from adda.record.evaluations import Evaluations
from adda.record.record import Record
from adda.record.trials import LOOKUP, Result, Store, Trial
from adda.record.views import funnel, mishaps, ranges


def number(value: Value | None, digits: int | None = 7) -> str:
    """A value as text, with a float cut to that many significant digits or, with None, exact."""
    if digits is None and isinstance(value, float):
        return str(value).removesuffix(".0")
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def plural(count: float, noun: str = "evaluation") -> str:
    """A count with its noun, as in "1 row" and "2 rows"."""
    return f"{number(count)} {noun}" + ("" if count == 1 else "s")


def values(named: Mapping[str, Value], digits: int | None = 7) -> str:
    return ", ".join(f"{name}={number(value, digits)}" for name, value in named.items())


def describe_result(result: Result, digits: int | None = None) -> str:
    """A design's id, outputs and inputs, and its repeats if it has any. Rounded inputs could break a limit."""
    repeats = f" ({describe_repeats(result)})" if result.n > 1 or result.noisy else ""
    return f"{result.id}{_in(result.store)}: {values(result.outputs)} at {values(result.inputs, digits)}{repeats}"


def _in(store: str) -> str:
    return "" if store == DEFAULT_STORE else f" (in {store})"


def describe_store(evaluations: Evaluations, store: Store) -> str:
    """A store's evaluator, and whether it can give the headline."""
    text = f"{store.name}: {store.evidence}, revision {store.revision}, gives {', '.join(store.outputs)}"
    if missing := evaluations.unscored(store):
        return f"{text}; not scored, since it lacks {', '.join(missing)}"
    if store not in evaluations.trusted:
        best = evaluations.best([store])
        return f"{text}; cannot give the headline" + (f"; its best is {best.id}, {number(best.value)}" if best else "")
    return text


def describe_repeats(result: Result) -> str:
    """How often a design was evaluated, and whether the results agreed."""
    if result.evidence == LOOKUP:
        return _describe_measurements(result)
    if result.n == 1 and not result.noisy:
        return "evaluated once"
    if not result.noisy:
        return f"the same in {result.n} evaluations"
    if result.intervals:
        ends = (f"{name} {number(low, 5)} to {number(high, 5)}" for name, (low, high) in result.intervals.items())
        return f"mean of {plural(result.n, 'fresh evaluation')}, noisy, with 95% intervals {', '.join(ends)}"
    return f"noisy: mean of {result.n}" + (f", standard deviation {number(result.spread, 3)}" if result.spread else "")


def _describe_measurements(result: Result) -> str:
    if result.measured is None:
        return "read from the table"
    spreads = [f"{number(it['spread'], 3)} in {name}" for name, it in result.measured.items() if it["spread"]]
    often = "measured once" if result.n == 1 else f"mean of {result.n} measurements"
    return often + (f", standard deviation {', '.join(spreads)}" if spreads else "")


def describe_spending(record: Record) -> str:
    """The evaluations used, of the budget, with those that gave no result."""
    states, budget = record.evaluations.states, record.budget
    trouble = [f"{count} {state}" for state, count in states.items() if count and state != "ok"]
    text = number(budget.spent) + ("" if budget.eval_budget is None else f" of {budget.eval_budget}")
    return f"{text} ({', '.join(trouble)})" if trouble else text


def describe_unmet_exact_values(record: Record) -> list[str]:
    """A hint for each constraint that asks for one value, which no evaluation has given."""
    return [
        f"The constraint on {name} asks for exactly {number(value, 12)}, which no evaluation gave. "
        "If a value near that will do, set its min and max a tolerance apart."
        for name, value in record.problem.exact_values.items()
        if record.evaluations.states["ok"] and all(row.get(name) != value for row in record.evaluations.rows)
    ]


def describe_record(record: Record) -> str:
    """The budget, and the best design or, with no objective, the range of each output."""
    evaluations = record.evaluations
    lines = [f"Evaluations used: {describe_spending(record)}."]
    if best := evaluations.leader():
        lines.append(f"Best so far is {describe_result(best)}")
    elif not record.problem.goal:
        for name, ends in ranges(record).items():
            lines.append(f"{name} ranges from {number(ends['min'])} to {number(ends['max'])}.")
    elif evaluations.states["ok"]:
        lines += ["No feasible design so far.", *describe_unmet_exact_values(record)]
    lines += mishaps(record)
    if not all(store.is_users for store in evaluations.stores.values()):
        lines += [f"Store {describe_store(evaluations, store)}." for store in evaluations.stores.values()]
    if stages := funnel(record):
        lines.append(f"Evaluations that pass each stage: {values(stages)}.")
    return "\n".join(lines)


def describe_coverage(rows: Sequence[Trial]) -> str:
    """Where in the space these rows lie."""
    parts = []
    for name in list(dict.fromkeys(name for row in rows for name in row.inputs))[:20]:
        found = [row.inputs[name] for row in rows if name in row.inputs]
        if any(isinstance(value, str) for value in found):
            parts.append(f"{name} {', '.join(f'{label} ({n})' for label, n in Counter(found).most_common(6))}")
        else:
            parts.append(f"{name} {number(min(found), 3)} to {number(max(found), 3)}")
    return "; ".join(parts)


def describe_rows(record: Record, rows: Sequence[Trial], limit: int) -> str:
    """A line for each of the first `limit` rows."""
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
