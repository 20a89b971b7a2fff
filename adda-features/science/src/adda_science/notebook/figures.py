"""What the notebook's generated cells call. Stored notebooks import `print_result` and `plot_convergence` from here."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from IPython.core.getipython import get_ipython
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from adda import Run
from adda.formatting import describe_record
from adda.problem import Objective

_BLUE, _GREY, _RED, _GOLD = "#1f5fa8", "#a9aeb6", "#c0392b", "#e69f00"
_STYLE = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "font.size": 9,
}
_MOST_PANELS = 4


def _in_words(figure: Figure, printer: Any, _cycle: bool) -> None:
    """A figure's plain text, which is all that agents see of it."""
    for axes in figure.axes:
        points = sum(len(np.ravel(line.get_xdata())) for line in axes.lines)
        points += sum(len(np.asarray(each.get_offsets())) for each in axes.collections)
        series = ", ".join(axes.get_legend_handles_labels()[1])
        drawn = f"{points} points" + (f", {len(axes.patches)} shapes" if axes.patches else "")
        printer.text(f'{axes.get_title()} "{axes.get_ylabel()}" against "{axes.get_xlabel()}": {drawn}. {series} ')


def print_result(run: Run, claimed: str | None = None) -> None:
    """`claimed` is the figure that the notebook's text gives."""
    if (shell := get_ipython()) and shell.display_formatter:
        # The first figure sets up the inline backend. Later, that would undo the next line, or be undone by a style.
        pyplot.close(pyplot.figure())
        shell.display_formatter.formatters["text/plain"].for_type(Figure, _in_words)
    headline = run.headline
    if headline:
        print(
            f"{headline.id}, unrounded:",
            *(f"  {name} = {value!r}" for name, value in headline.inputs.items()),
            sep="\n",
        )
    if headline and headline.value is not None:
        print(f"REPRODUCED: {headline.value!r}\nCLAIMED_HEADLINE: {claimed}")
    elif headline:
        print("gives", *(f"  {name} = {value!r}" for name, value in headline.outputs.items()), sep="\n")
    else:
        print(describe_record(run.record))


def plot_convergence(run: Run) -> None:
    """The best value so far or, with no objective, each output's running minimum and maximum."""
    evaluations = run.record.evaluations
    objective = evaluations.problem.objective
    table = run.evaluations()
    table = table[table["_id"].isin([row.id for row in evaluations.admissible(evaluations.rows)])].infer_objects()
    outputs = dict.fromkeys(name for store in evaluations.trusted for name in store.outputs)
    names = [objective.column] if objective else [name for name in outputs if table[name].dtype.kind in "if"]
    if not (names := names[:_MOST_PANELS]):
        return
    with pyplot.rc_context(_STYLE):  # type: ignore[arg-type]
        size = (8, 1.2 + 2.4 * len(names))
        _, panels = pyplot.subplots(len(names), figsize=size, dpi=110, sharex=True, squeeze=False, layout="constrained")
        for axes, name in zip(panels[:, 0], names, strict=True):
            if objective:
                _best_so_far(axes, run, objective)
            else:
                _running_range(axes, name, table[name].to_numpy(float))
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5)
        panels[-1, 0].set_xlabel("evaluations")
        panels[-1, 0].xaxis.set_major_locator(MaxNLocator(integer=True))
        pyplot.show()


def _best_so_far(axes: Axes, run: Run, objective: Objective) -> None:
    evaluations, trace = run.record.evaluations, run.record.best_so_far()
    unit = objective.unit_label
    scale = unit.divide_by if unit else 1.0
    count = np.arange(1, len(trace) + 1)
    found = (row.outputs.get(objective.column) for row, _ in trace)
    value = np.array([each if isinstance(each, int | float) else math.nan for each in found]) / scale
    best = np.array([best for _, best in trace], dtype=float) / scale
    counts = np.array([not evaluations.why_not_counted(row.id) for row, _ in trace])
    failed = ~np.isfinite(value)
    others = ~counts & ~failed
    if others.any():
        axes.plot(count[others], value[others], "x", color=_GREY, markersize=4, label="infeasible")
    if counts.any():
        axes.plot(count[counts], value[counts], "o", color=_BLUE, alpha=0.35, markersize=4, mew=0, label="feasible")
        axes.step(count, best, where="post", color=_BLUE, linewidth=1.8, label="best so far")
    if failed.any():
        edge = axes.get_xaxis_transform()
        axes.plot(count[failed], np.full(failed.sum(), 0.98), "|", color=_RED, transform=edge, label="no value")
    if (headline := run.headline) and headline.value is not None:
        place = [row.id for row, _ in trace].index(headline.id) + 1
        axes.plot(place, headline.value / scale, "*", color=_GOLD, mec="black", mew=0.5, ms=13, label="headline")
    marks = [line.value / scale for line in objective.lines]
    for line, mark in zip(objective.lines, marks, strict=True):
        axes.axhline(mark, color="#555555", linestyle="--", linewidth=0.9)
        edge = axes.get_yaxis_transform()
        axes.annotate(line.label, (1, mark), (4, 0), edge, "offset points", color="#555555", va="center")
    axes.set_ylabel(objective.column + (f" ({unit.label})" if unit else ""))
    _choose_scale(axes, [*value[~failed], *marks])


def _running_range(axes: Axes, name: str, column: np.ndarray) -> None:
    count, value = np.arange(1, len(column) + 1), np.where(np.isfinite(column), column, np.nan)
    axes.plot(count, value, "o", color=_GREY, markersize=4, mew=0, label="evaluation")
    axes.step(count, np.fmin.accumulate(value), where="post", color=_BLUE, label="running min")
    axes.step(count, np.fmax.accumulate(value), where="post", color=_GOLD, label="running max")
    axes.set_ylabel(name)
    _choose_scale(axes, list(value[np.isfinite(value)]))


def _choose_scale(axes: Axes, shown: Sequence[float]) -> None:
    """On a linear axis, a few early designs would flatten all the progress."""
    if shown and min(shown) > 0 and max(shown) > 10 * min(shown):
        axes.set_yscale("log")
        if max(shown) < 1000 * min(shown):
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
