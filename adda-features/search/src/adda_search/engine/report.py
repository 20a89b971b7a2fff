"""What a search has found, in a few sentences that a model can act on."""

import numpy as np

from adda_search.engine.history import History
from adda_search.engine.surrogate import Surrogate


def report(history: History, surrogate: Surrogate | None) -> list[str]:
    data = history.dataset
    if not len(data):
        return ["No design in this space has been evaluated yet."]
    lines = [_progress(history), *_constraints(history), *_edges(history)]
    if surrogate:
        lines += _model(history, surrogate)
    if history.scoreboard.noisy:
        repeats = data.counts[data.best]
        lines.append(f"The outputs are noisy, so designs are judged by their mean; the best has {repeats:.0f} runs.")
    return [*lines, _outlook(history)]


def _progress(history: History) -> str:
    data, goal, flag = history.dataset, history.goal, history.problem.flag
    earlier = f" ({len(history.prior_rows)} only from prior rows)" if history.prior_rows else ""
    tally = f"In the space searched, {len(data)} designs are known{earlier}: {data.feasible.sum()} feasible"
    if broken := int((~data.succeeded).sum()):
        tally += f", {broken} failed" + (f" or without {flag} = 1" if flag else "")
    if not data.feasible.any():
        return f"{tally}."
    best = f"Their best {goal.column} is {goal.sign * data.objective[data.best]:.7g}"
    if data.best in history.prior_rows:
        return f"{tally}. {best}, in a prior row, which is no evidence."
    since = len(history.sequence) - 1 - history.sequence.index(data.best)
    return f"{tally}. {best}, unbeaten for {since} {'evaluation' if since == 1 else 'evaluations'}."


def _constraints(history: History) -> list[str]:
    data = history.dataset
    if not history.problem.limits or not data.succeeded.any():
        return []
    slack = data.levels - data.limited
    names = [str(limit) for limit in history.problem.limits]
    if not data.feasible.any():
        missed = [f"{name} by {-gap:.3g}" for name, gap in zip(names, slack[data.best], strict=True) if gap < 0]
        return [f"The nearest design misses {', '.join(missed)}."]
    if binding := history.binding(data.best):
        return [f"Binding at the best design: {', '.join(map(str, binding))}."]
    beyond = np.flatnonzero(data.succeeded & (data.objective < data.objective[data.best]))
    broken = [name for name, gaps in zip(names, slack[beyond].T, strict=True) if (gaps < 0).any()]
    excluded = f", but {len(beyond)} better designs break {' or '.join(broken)}" if broken else ""
    return [f"The best design is not at a limit{excluded}."]


def _edges(history: History) -> list[str]:
    cube, data = history.cube, history.dataset
    point = data.points[data.best]
    ends = [axis for axis in cube.ordered if abs(point[axis] - 0.5) > 0.4999 and cube.step(point)[axis] < 0.5]
    ends = [axis for axis in ends if np.ptp(data.points[:, axis]) > 0]
    if not ends or not data.feasible.any():
        return []
    named = ", ".join(f"{cube.names[axis]} ({'low' if point[axis] < 0.5 else 'high'})" for axis in ends)
    return [f"The best design is at the end of the range of {named}."]


def _model(history: History, surrogate: Surrogate) -> list[str]:
    cube, column, model = history.cube, history.goal.column, surrogate.objective
    if not model:
        return [f"{column} has been the same for every design."]
    # Each variable in turn is shuffled among the rows, to see how far the predictions move.
    points = history.dataset.points[surrogate.rows]
    shuffled = np.random.default_rng(0).permutation(points)
    base = model.predict(surrogate.inputs(points))[0]
    swaps = (np.where(axis, shuffled, points) for axis in np.eye(cube.size, dtype=bool))
    effects = np.array([np.mean((model.predict(surrogate.inputs(swap))[0] - base) ** 2) for swap in swaps])
    shares = effects / (effects.sum() or 1)
    leading = [f"{cube.names[axis]} ({shares[axis]:.0%})" for axis in np.argsort(-shares)[:6] if shares[axis] >= 0.01]
    explained = max(0, 1 - float(np.mean(model.held_out_errors**2)))
    accuracy = (
        f"Predicting each of {len(points)} rows from the others, the surrogate explains {explained:.0%} of the "
        f"variance of {column}, on the scale that it models."
    )
    if explained < 0.5 or not leading:
        return [f"{accuracy} That is too little to say which variables matter."]
    return [accuracy, f"By the surrogate's estimate, {column} depends most on {', '.join(leading)}."]


def _outlook(history: History) -> str:
    cube, data = history.cube, history.dataset
    if all(key in history.rows for key in cube.every_key()) and cube.discrete.all():
        return "Every design in the space has been evaluated, so more budget can only repeat them."
    if not data.feasible.any():
        return "No design is feasible yet. More budget may find one; check too that the limits can all be met."
    window = max(cube.size + 5, len(data) // 6)
    values = np.where(data.feasible, data.objective, np.inf)
    before, best = values[:-window].min(initial=np.inf), values.min()
    if before == np.inf:
        return "It is too early to see progress level off, so more budget looks worthwhile."
    gain = before - best
    recent = f"The last {window} designs improved {history.goal.column} by {gain:.3g}"
    if gain > 1e-3 * max(np.median(values[data.feasible][:10]) - best, abs(best)):
        return f"{recent}, so more budget looks worthwhile, though that gain may have been the last."
    return f"{recent}. More budget is unlikely to help unless there is a better basin elsewhere."
