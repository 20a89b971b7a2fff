"""The entry point, and the commands' signatures."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from adda import Command, Evaluator, hookimpl
from adda_adapter.evaluators import AdapterEvaluator, CommandEvaluator

Environment = Annotated[Path, Argument(help="A folder with adda.toml, or that file.")]
Input = Annotated[Path, Argument(metavar="INPUT", help="A profile input, or the folder of a probe run.")]
Output = Annotated[Path, Option(help="Where to write it.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is there.")]


def _do(verb: str, *args: Any) -> None:
    from adda_adapter import workflows

    with workflows.reporting():
        getattr(workflows, verb)(*args)


def doctor(name: Annotated[str, Argument(help="For the executable adda-NAME.")]) -> None:
    """Check an adapter's descriptor against the protocol's rules and limits."""
    _do("doctor", name)


def inspect(environment: Environment) -> None:
    """Show an environment's manifest, and the adapter that it is pinned to."""
    _do("inspect", environment)


def qualify(target: Annotated[Path, Argument(help="An environment, or a profile input.")]) -> None:
    """Check that an environment works, or that a profile input is ready."""
    _do("qualify", target)


def probe(
    environment: Environment,
    policy: Annotated[str, Option(help="What the adapter is to run.")],
    policy_revision: Annotated[str, Option(help="Pins the policy.")],
    output: Output,
) -> None:
    """Have an adapter run a policy in an environment, and estimate from its attempts."""
    _do("probe", environment, policy, policy_revision, output)


def measure(source: Input, output: Output, overwrite: Overwrite = False) -> None:
    """Make a profile from its input."""
    _do("measure", source, output, overwrite)


def validate(source: Input, profile: Annotated[Path | None, Argument(help="The profile made from it.")] = None) -> None:
    """Check a profile against its input, and the artifacts against their digests."""
    _do("validate", source, profile)


def design(profiles: Annotated[list[Path], Argument(help="Two or more.")]) -> None:
    """Compare profiles, or name what keeps them from being compared."""
    _do("design", profiles)


def export(
    run: Annotated[Path, Argument(help="A run, or a study for its newest run.")],
    output: Output,
    license_id: Annotated[str, Option("--license", help="The licence of the run's record.")] = "unspecified",
    overwrite: Overwrite = False,
) -> None:
    """Write a finished run as a profile, with its input beside it."""
    _do("export", run, output, license_id, overwrite)


def _forward(name: str, words: list[str]) -> None:
    _do("forward", name, words)


@hookimpl
def adda_commands() -> list[Command]:
    verbs: list[Any] = [inspect, qualify, probe, measure, validate, design]
    return [
        Command("adapter", "Work with adapters to solvers, and with profiles. `adda NAME ...` runs adda-NAME."),
        *(Command(f"adapter {verb.__name__}", verb) for verb in (doctor, *verbs, export)),
        *(Command(verb.__name__, verb, hidden=True) for verb in verbs),
        Command("*", _forward),
    ]


@hookimpl
def adda_evaluators() -> list[Evaluator]:
    return [AdapterEvaluator(), CommandEvaluator()]
