"""The honor system: results that agents report, in a study with no evaluator."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from adda import Context, Feature, Section, tool
from adda.formatting import describe_record
from adda.problem import Scalar

_NO_EVALUATOR = """\
The user gave no evaluator. If the problem statement describes how to score a design, the datagenerator writes that as
a function and registers it, before any other work. Only if that cannot be done does the implementer report results on
trust, and a run that rests on those ends UNGATED."""


class Row(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    inputs: dict[str, Scalar] = Field(min_length=1)
    outputs: dict[str, Scalar] = Field(min_length=1)


@tool(to=["implementer"])
async def ReportEvals(ctx: Context, rows: Annotated[list[Row], Field(min_length=1)]) -> str:
    """Record results that adda did not measure. Only while there is no evaluator; the run then ends UNGATED."""
    batch = await ctx.meter.self_report([(row.inputs, row.outputs) for row in rows], ctx.store)
    made = f"{batch.evaluated[0].id} to {batch.evaluated[-1].id}"
    return f"Recorded as self-reported: {made}. {batch.stopped or ''}\n{describe_record(ctx.record)}"


HONOR_SYSTEM = Feature(
    "honor_system",
    purpose="Self-reported rows, in a study with no evaluator.",
    tools=(ReportEvals,),
    sections=(Section("no_evaluator", _NO_EVALUATOR, to=["entry", "implementer", "datagenerator"]),),
    applies=lambda study: not study.config.evaluator.kinds,
)
