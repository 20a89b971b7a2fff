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


def table(results, each=True):
    """`results` pairs each problem with each method's runs, adda's first."""
    us, *peers = results[0][1]
    rows = [["problem", us, *peers, "best peer"]]
    ratios, wins = [], []
    for problem, runs in results:
        gaps = {method: median_gap(problem, runs[method]) for method in runs}
        best = min(peers, key=lambda peer: (gaps[peer][-1], speed_up(gaps[us], gaps[peer])))
        ratios.append([speed_up(gaps[us], gaps[peer]) for peer in [*peers, best]])
        wins.append([gaps[us][-1] <= gaps[peer][-1] for peer in [*peers, best]])
        cells = [f"{ratio:.1f}x ({gaps[peer][-1]:.2g})" for peer, ratio in zip(peers, ratios[-1], strict=False)]
        if each:
            rows.append([problem.name, f"({gaps[us][-1]:.2g})", *cells, f"{ratios[-1][-1]:.1f}x"])
    rows.append(["**geometric mean**", "", *(f"**{geometric_mean(r):.2f}x**" for r in zip(*ratios, strict=True))])
    rows.append(["**as good or better**", "", *(f"{sum(w)} of {len(w)}" for w in zip(*wins, strict=True))])
    return markdown(rows)


def costs(results):
    """CPU time, from the first seed."""
    seconds = {method: np.array([runs[method][0]["seconds"] for _, runs in results]) for method in results[0][1]}
    rows = [["CPU time for a suggestion", *seconds]]
    for name, statistic in (("median problem", np.median), ("mean", np.mean), ("slowest problem", np.max)):
        rows.append([name, *(f"{1000 * statistic(each):.1f} ms" for each in seconds.values())])
    shares = seconds["adda"] / seconds["GPSampler"]
    ours = [run for _, runs in results for run in runs["adda"]]
    return (
        f"{markdown(rows)}\n\nadda takes {geometric_mean(shares):.2f} of GPSampler's time (geometric mean), at most "
        f"half on {(shares <= 0.5).sum()} of {len(shares)} problems; the worst is {shares.max():.2f}, on "
        f"{results[shares.argmax()][0].name}. A whole run, with start-up and the notebook, takes "
        f"{fmean(run['whole_seconds'] for run in ours):.1f} s of CPU. "
        f"{sum(run['status'] == 'GATED' for run in ours)} of {len(ours)} runs were GATED."
    )


def markdown(rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])
