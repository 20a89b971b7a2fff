"""Turns convergence curves into speed-ups and a table."""

from statistics import fmean, geometric_mean

import numpy as np


def median_gap(problem, runs):
    """The median curve, as a distance from the best known value. Gaps under a millionth of a unit are ties."""
    return np.maximum(np.median([run["curve"] for run in runs], axis=0) - problem.best, 1e-6)


def evaluations_to(curve, target):
    """How many evaluations until the curve reaches the target for good; under noise it can rise again."""
    above = np.flatnonzero(curve > target)
    return above[-1] + 2 if len(above) else 1


def speed_up(ours, theirs):
    """The ratio of the evaluations needed to reach the worse final value.

    A curve that never finds a feasible design is charged its whole budget, against the other's first feasible one.
    """
    target = min(max(ours[-1], theirs[-1]), np.finfo(float).max)
    return min(evaluations_to(theirs, target), len(theirs)) / min(evaluations_to(ours, target), len(ours))


def table(results):
    """`results` pairs each problem with each method's runs, adda's first."""
    us, *peers = results[0][1]
    rows = [["problem", f"{us}: final gap", *(f"{peer}: gap, speed-up" for peer in peers), "against the best"]]
    rows.append(["---"] * len(rows[0]))
    ratios, wins = [], []
    for problem, runs in results:
        gaps = {method: median_gap(problem, runs[method]) for method in runs}
        best = min(peers, key=lambda peer: gaps[peer][-1])
        ratios.append([speed_up(gaps[us], gaps[peer]) for peer in [*peers, best]])
        wins.append([gaps[us][-1] <= gaps[peer][-1] for peer in [*peers, best]])
        cells = [f"{gaps[peer][-1]:.2g}, {ratio:.2f}" for peer, ratio in zip(peers, ratios[-1], strict=False)]
        rows.append([problem.name, f"{gaps[us][-1]:.2g}", *cells, f"{ratios[-1][-1]:.2f}"])
    rows.append(["geometric-mean speed-up", "", *(f"{geometric_mean(r):.2f}" for r in zip(*ratios, strict=True))])
    rows.append(["as good or better", "", *(f"{sum(w)} of {len(w)}" for w in zip(*wins, strict=True))])
    seconds = [fmean(run["seconds"] for _, runs in results for run in runs[method]) for method in [us, *peers]]
    rows.append(["CPU ms a suggestion", *(f"{1000 * s:.1f}" for s in seconds), ""])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
