"""An ablation as a table and a plot."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from adda.formatting import plural
from adda_science.ablation.arms import Arm
from adda_science.ablation.measures import GATED, change, known, level

# With fewer, not even a difference on every seed is beyond chance at 5%.
ENOUGH = 6


def report(arms: Sequence[Arm]) -> str:
    repeats = len(arms[0].runs)
    lines = [f"Means of {plural(repeats, 'run')} an arm, with 95% intervals. A change is paired by seed."]
    if repeats < ENOUGH:
        lines.append(
            f"These are too few repeats to tell arms apart. Use --repeats {ENOUGH} or more; finished runs are kept."
        )
    return "\n".join([*lines, *(line for arm in arms for line in _section(arm, arms[0]))]) + "\n"


def _section(arm: Arm, baseline: Arm) -> Iterator[str]:
    partial = " (a partial ablation: its idea remains in other prompts)" if arm.is_partial else ""
    also = f"; also off, since they require it: {', '.join(each.key for each in arm.off[1:])}" if arm.off[1:] else ""
    yield f"\n{arm.label}{partial}{also}"
    for name in arm.runs[0].values:
        estimate, words = level(arm.runs, name), ""
        shown = f"{estimate or 'unknown'}" + (
            f" (in {estimate.n} runs)" if estimate and estimate.n < len(arm.runs) else ""
        )
        gap, clear = change(baseline.runs, arm.runs, name)
        if arm.off and gap:
            verdict = "too few to tell" if gap.n < ENOUGH else "differs" if clear else "no difference shown"
            words = f"change {gap!s:34} {verdict}"
        yield f"  {name:17} {shown:34} {words}".rstrip()
    yield f"  {'failed or killed':17} {sum(run.broke for run in arm.runs)} of {len(arm.runs)}, all counted above"


def plot(arms: Sequence[Arm], path: Path) -> None:
    """For each measure, every run as a dot, and each arm's mean with its interval."""
    figure = Figure((11, 2.3 + 0.7 * len(arms)), dpi=120, layout="constrained")
    panels = figure.subplots(2, 3, sharey=True).flat
    for axes, name in zip(panels, arms[0].runs[0].values, strict=True):
        for place, arm in enumerate(arms):
            values = [] if name == GATED else known(arm.runs, name)
            axes.plot(values, [place + 0.2] * len(values), "o", color="#a9aeb6", markersize=3)
            if estimate := level(arm.runs, name):
                axes.plot(estimate.interval or [], [place] * len(estimate.interval or ()), color="#1f5fa8")
                axes.plot(estimate.mean, place, "o", color="#1f5fa8")
        axes.set_title(name, fontsize=10)
        if name == GATED or (name != "headline" and not any(any(known(arm.runs, name)) for arm in arms)):
            axes.set_xlim(-0.02, 1.02)
        axes.spines[["top", "right"]].set_visible(False)
        axes.locator_params(axis="x", nbins=4)
        labels = [f"{arm.label} (partial)" if arm.is_partial else arm.label for arm in arms]
        axes.set(yticks=range(len(arms)), yticklabels=labels, ylim=(len(arms) - 0.4, -0.6))
    caption = f"Mean and 95% interval of {plural(len(arms[0].runs), 'run')} an arm; grey dots are single runs."
    warning = " Too few repeats to tell arms apart." if len(arms[0].runs) < ENOUGH else ""
    figure.suptitle(caption + warning, fontsize=10)
    figure.savefig(path)
