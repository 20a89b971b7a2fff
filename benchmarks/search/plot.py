"""Draws each problem's median curves."""

import math

import numpy as np
from matplotlib.figure import Figure
from score import median_gap

COLOURS = ("black", "#D55E00", "#E69F00", "#009E73", "#0072B2")


def plot(results, path):
    rows = math.ceil(len(results) / 4)
    figure = Figure(figsize=(12, 2 * rows + 0.6), layout="constrained")
    for index, (problem, runs) in enumerate(results):
        axes = figure.add_subplot(rows, 4, index + 1, yscale="log", xlim=(0, problem.budget))
        for (method, attempts), colour in zip(runs.items(), COLOURS, strict=True):
            style = {"linewidth": 2, "zorder": 3} if method == "adda" else {"linewidth": 1.1}
            gaps = median_gap(problem, attempts)
            axes.step(np.arange(len(gaps)) + 1, gaps, where="post", color=colour, label=method, **style)
        axes.set_title(problem.name, fontsize=10)
        axes.tick_params(labelsize=8)
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(COLOURS), frameon=False)
    figure.supxlabel("evaluations", fontsize=10)
    figure.supylabel("median distance from the best known value", fontsize=10)
    figure.savefig(path, dpi=90)
