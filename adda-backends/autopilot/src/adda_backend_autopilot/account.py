"""The sentences of a summary that follow from the record alone."""

from adda import Record
from adda.formatting import describe_repeats, number, plural


def finding(record: Record) -> str:
    """The answer, or that there is none."""
    headline, goal, made = record.headline, record.problem.goal, plural(record.budget.spent)
    if not headline:
        return f"No feasible design was found in {made}." if goal else f"No design was chosen from {made}."
    if not goal:
        return f"The chosen design is {headline.id}, from {made}."
    if record.evaluations.noisy:
        found = f"{headline.id}, where {goal.column} is {number(headline.value)}"
        return f"Allowing for noise, the choice from {made} is {found}."
    extreme = "lowest" if goal.direction == "min" else "highest"
    return f"The {extreme} {goal.column} of a feasible design in {made} is {number(headline.value)}, at {headline.id}."


def setbacks(record: Record) -> list[str]:
    """What went against the run, which the charter says must be reported."""
    headline, states, sentences = record.headline, record.evaluations.states, []
    if headline and record.evaluations.noisy:
        names = ", ".join(record.evaluations.scoreboard(headline.store).noise())
        sentences.append(f"The evaluator is noisy in {names}. The answer: {describe_repeats(headline)}.")
    if glitches := record.evaluations.glitches:
        sentences.append(f"{plural(len(glitches), 'result')} did not repeat.")
    if failed := states["failed"] + states["timeout"]:
        sentences.append(f"{plural(failed)} failed.")
    if states["interrupted"]:
        sentences.append(f"{plural(states['interrupted'])} did not finish.")
    return sentences
