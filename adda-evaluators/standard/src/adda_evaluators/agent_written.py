"""Evaluators that agents write during a run."""

from pathlib import PurePath
from typing import Annotated

from pydantic import Field

from adda import Context, Feature, Refusal, tool
from adda.problem import Name
from adda_evaluators.loaders import load_from_snapshot


@tool(to=["datagenerator"])
async def RegisterEvaluator(
    ctx: Context,
    entrypoint: Annotated[str, 'A file in your folder and a function with one argument for each input: "sim.py:run".'],
    output_names: Annotated[list[Name], "What it returns, in order.", Field(min_length=1)],
    namespace: Annotated[str | None, "By default that of your delegation."] = None,
) -> str:
    """Make a function that you wrote an evaluator. Your folder is copied as it is now. It never replaces the user's."""
    written, _, function = (part.strip() for part in entrypoint.rpartition(":"))
    path = PurePath(written if written.endswith(".py") else f"{written}.py")
    path = path.relative_to(ctx.folder) if path.is_relative_to(ctx.folder) else path
    if not written or not function or path.is_absolute() or ".." in path.parts or not (ctx.folder / path).is_file():
        raise Refusal(f'"{entrypoint}" is no "file.py:function" in your folder. Write the file first.')
    if len(set(output_names)) < len(output_names):
        raise Refusal("output_names has a name twice. Give each once.")
    name, evaluations = namespace or ctx.store, ctx.record.evaluations
    earlier = evaluations.stores.get(name)
    store = await ctx.meter.register(name, load_from_snapshot, output_names, {"path": str(path), "function": function})
    lines = [f'Registered as "{name}", revision {store.revision}.']
    if earlier and earlier.revision != store.revision:
        lines.append("Its earlier rows stay on the record, but no longer count.")
    if name != ctx.store:
        lines.append(f'Your own evaluations still go to "{ctx.store}"; a delegation with namespace "{name}" uses it.')
    if missing := evaluations.unscored(store):
        problem = (
            f'The evaluator of "{name}" lacks {", ".join(missing)}, which the objective needs, so it is not scored.'
        )
        ctx.diagnose("OBJECTIVE_COLUMN_MISSING", problem, store=name, columns=missing)
        ctx.warn(problem, upwards=True)
    return " ".join(lines)


AGENT_EVALUATORS = Feature(
    "agent_evaluators", purpose="Evaluators that the datagenerator writes.", tools=(RegisterEvaluator,)
)
