"""f3dasm, where it is installed: a lookup over its docstrings, and a run's rows as its `ExperimentData`."""

import json
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated, Any

from adda import Context, Feature, Record, Refusal, tool
from adda.evaluators import Exporter
from adda.features import Text
from adda.system import replace_file
from adda_science.ranking import ranked

# It runs in a process of its own, since f3dasm takes seconds to import.
_LIST = """
import importlib, inspect, json, pkgutil, f3dasm
found = {}
def note(name, thing):
    if (inspect.isclass(thing) or inspect.isroutine(thing)) and (thing.__module__ or "").startswith("f3dasm"):
        found[name] = f"{name}{inspect.signature(thing)}\\n{inspect.getdoc(thing) or ''}"
        for member, inner in inspect.getmembers(thing) if inspect.isclass(thing) else ():
            if not member.startswith("_") and inspect.isroutine(inner) and hasattr(inner, "__module__"):
                note(f"{name}.{member}", inner)
for module in ["f3dasm", *(f"f3dasm.{m.name}" for m in pkgutil.iter_modules(f3dasm.__path__) if m.name[0] != "_")]:
    for name, thing in vars(importlib.import_module(module)).items():
        if not name.startswith("_") and f"f3dasm.{name}" not in found:
            note(f"{module}.{name}", thing)
print(json.dumps(found))
"""


@tool(to=["implementer", "datagenerator"])
async def F3dasmDocs(ctx: Context, query: Annotated[Text, 'A name such as "Domain.add_float", or keywords.']) -> str:
    """Look up the installed f3dasm's API. load_run().experiment_data() gives this run's rows to f3dasm."""
    cached = ctx.run_dir / "debug" / "f3dasm.json"
    if not cached.exists():
        with ctx.confine() as confined:
            ended = await confined.run(sys.executable, "-P", "-c", _LIST, limit=120)
        if ended.problem:
            raise Refusal(f"f3dasm could not be read: {ended.problem}. Go on without it.")
        replace_file(cached, ended.stdout.splitlines()[-1])
    docs: dict[str, str] = json.loads(cached.read_text())
    names = list(docs)
    exact = [name for name in names if f".{name}".endswith(f".{query}")]
    best = exact or [names[at] for at, _ in ranked(query, list(docs.items()), 8)]
    if not best:
        return "Nothing matches. Try other words."
    return docs[best[0]] + (f"\n\nAlso: {', '.join(best[1:])}" if best[1:] else "")


def _experiment_data(record: Record) -> Any:
    f3dasm, evaluations = import_module("f3dasm"), record.evaluations
    rows = [row for row in evaluations.admissible(evaluations.rows) if row.state == "ok"]
    domain = import_module("f3dasm.design").Domain()
    for name, variable in record.problem.space.items():
        if variable.type == "integer":
            domain.add_int(name, *map(int, variable.bounds))
        elif variable.levels:
            domain.add_category(name, list(variable.choices or variable.levels))
        else:
            domain.add_float(name, *variable.bounds, variable.log)
    for name in dict.fromkeys(name for row in rows for name in row.inputs if name not in domain.input_names):
        domain.add_parameter(name)
    for name in dict.fromkeys(name for row in rows for name in row.outputs):
        domain.add_output(name)
    return f3dasm.ExperimentData(domain, [row.inputs for row in rows], [row.outputs for row in rows])


EXPERIMENT_DATA = Exporter("experiment_data", _experiment_data, "The `ok` evaluations as f3dasm's ExperimentData.")
F3DASM_API = Feature(
    "f3dasm_api",
    purpose="A lookup of f3dasm's API, if f3dasm is installed.",
    tools=(F3dasmDocs,),
    applies=lambda _: find_spec("f3dasm") is not None,
)
