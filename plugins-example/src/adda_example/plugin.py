"""One of each: a graph, a gate, a feature, an evaluator and a command."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from adda import (
    Agent,
    Command,
    Context,
    Description,
    Edge,
    Evaluator,
    Feature,
    Finding,
    Gate,
    Graph,
    Record,
    Section,
    Study,
    StudyError,
    hookimpl,
    load_run,
    tool,
)


@hookimpl
def adda_graphs() -> list[Graph]:
    agents = [
        Agent("lead", "You lead a design study. Delegate the evaluations, then close with Done."),
        Agent("tester", "Evaluate the designs that your task calls for, then Report.", tools=["Evaluate"]),
        Agent("checker", "Check the summary against the record with Query, then give your Verdict."),
    ]
    edges = [Edge("lead", "tester")]
    return [Graph("trio", agents, "lead", edges, reviewer="checker", features=["logbook"], gates=["three_designs"])]


def three_designs(ctx: Context) -> str | None:
    if ctx.record.evaluations.states["ok"] < 3:
        return "Fewer than three designs were scored. Have more evaluated before you close."
    return None


@hookimpl
def adda_gates() -> list[Gate]:
    return [Gate("three_designs", on="Done", check=three_designs)]


@tool(to=["entry"])
def Log(ctx: Context, entry: str) -> str:
    """Write a line in the logbook."""
    ctx.append("logbook.entry", text=entry)
    return "Logged."


def logbook(record: Record) -> str:
    return "".join(f"{event.data['text']}\n" for event in record.events if event.kind == "logbook.entry")


@hookimpl
def adda_features() -> list[Feature]:
    section = Section("logbook", "Note each decision with Log.", to=["entry"])
    return [Feature("logbook", tools=[Log], sections=[section], views={"logbook.txt": logbook})]


class Bowl(Evaluator):
    """`evaluator: {bowl: {x: 1, z: -2}}` gives the squared distance from that point, as `y`."""

    name = "bowl"
    config = dict[str, float]

    def describe(self, study: Study, value: dict[str, float]) -> Description:
        if value.keys() != (study.config.design_space or value).keys():
            raise StudyError(Finding("config.yaml: evaluator.bowl does not fit design_space.", "Name every input."))
        return Description(outputs=["y"], revision=repr(sorted(value.items())), settings=value)

    @staticmethod
    def load(settings: dict[str, Any]) -> Callable[..., float]:
        return lambda **design: sum((design[name] - centre) ** 2 for name, centre in settings.items())


@hookimpl
def adda_evaluators() -> list[Evaluator]:
    return [Bowl()]


def headline(path: Path) -> None:
    """Print the value of a run's headline, and nothing else."""
    found = load_run(path).headline
    print(found.value if found else "none")


@hookimpl
def adda_commands() -> list[Command]:
    return [Command("headline", headline)]
