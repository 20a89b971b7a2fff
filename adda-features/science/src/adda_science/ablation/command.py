"""The command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from adda.commands import parse_settings


def ablate(
    study: Annotated[Path, Argument(help="The folder that holds PROBLEM_STATEMENT.md.")],
    off: Annotated[list[str], Option(metavar="FEATURE...", help="Each is an arm in which that feature is off.")],
    more: Annotated[list[str] | None, Argument(hidden=True, metavar="")] = None,
    repeats: Annotated[int, Option(min=1, max=1000, help="Runs of each arm, and of the baseline.")] = 5,
    backend: Annotated[str | None, Option(help="Who plays the agents.")] = None,
    model: Annotated[str | None, Option(help="The language model.")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a config key.")] = None,
) -> None:
    """Run a study with and without features, on the same seeds, and compare. It goes on where it stopped."""
    from adda_science.ablation.arms import Ablation
    from adda_science.ablation.report import plot, report

    named = {key: value for key, value in (("backend", backend), ("model", model)) if value}
    ablation = Ablation(study, [*off, *(more or ())], parse_settings(settings) | named)
    for arm, seed, run in ablation.play(repeats):
        print(f"{arm.label}, seed {seed}: {run.status}", flush=True)
    text, image = report(ablation.arms), ablation.stem.with_name(f"{ablation.stem.name}.png")
    plot(ablation.arms, image)
    image.with_suffix(".txt").write_text(text, encoding="utf-8")
    print(f"\n{text}\nPlot: {image}")
