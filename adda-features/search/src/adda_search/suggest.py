"""The next experiments for a lab that has a table of past ones and no function."""

import math
from collections.abc import Hashable
from pathlib import Path

from adda import Finding, Study, StudyError
from adda.commands import load_study, read_prior
from adda.formatting import plural
from adda.optimisers import Request, Setup
from adda.problem import Design, Space, Value, design_key
from adda_search.engine.forecast import Forecast
from adda_search.engine.optimiser import BayesianOptimiser

_TRIES = 5
# A batch of all but equal experiments would teach no more than one.
_APART = 0.03


def suggestions(folder: Path, count: int) -> tuple[list[dict[str, Value]], list[str]]:
    """Designs with their predictions, and sentences on how far to trust those."""
    study, outside = _with_its_table_as_prior(load_study(folder)), list[str]()
    problem = study.config.problem
    rows = [row for rows in read_prior(study, outside=outside.append).values() for row in rows]
    optimiser = BayesianOptimiser(Setup(problem, study.config.seed), apart=_APART)
    for row in rows:
        optimiser.tell(*row)
    seen = {design_key(_rounded(problem.space, design)) for design, _ in rows}
    asked: list[Design] = []
    designs: dict[Hashable, Design] = {}
    # Rounding may turn a design into one that is already known, so more are asked for than are wanted.
    while len(designs) < count and (remaining := _TRIES * count - len(asked)):
        if not (design := optimiser.ask(Request(remaining, len(asked), asked))):
            break
        asked.append(design)
        if (key := design_key(rounded := _rounded(problem.space, design))) not in seen:
            designs[key] = rounded
    forecast = Forecast(optimiser.history)
    notes = [f"From {len(rows)} experiments that have a result and lie in the design space."]
    if outside:
        notes += [f"Left out {plural(len(outside), 'row')}:", *(f"  {why}" for why in list(dict.fromkeys(outside))[:5])]
    notes += forecast.notes
    if designs and forecast.is_hopeless(designs.values()):
        notes.append("None of these is likely to beat the best so far. They explore, and you may well be done.")
    if len(designs) < count:
        notes.append(f"Only {len(designs)} new designs were found.")
    return [{**design, **forecast.of(design)} for design in designs.values()], notes


def _with_its_table_as_prior(study: Study) -> Study:
    config, overrides = study.config, dict[str, object]()
    if not config.objective:
        fix = "Add one, such as `objective: {column: yield, direction: max}`."
        raise StudyError(Finding("config.yaml has no objective.", fix))
    lookup = config.evaluator.extra.get("lookup")
    if isinstance(lookup, dict) and "pool" in lookup:
        overrides["prior"] = [*config.prior, lookup["pool"]]
        if not config.design_space and (inputs := lookup.get("input_columns")):
            (rows,) = read_prior(load_study(study.dir, {"prior": [lookup["pool"]]}), inputs=inputs).values()
            spanned = Space.spanning({name: [design[name] for design, _ in rows] for name in inputs})
            overrides["design_space"] = {name: each.model_dump() for name, each in spanned.items()}
    study = load_study(study.dir, overrides)
    if not study.config.prior or not study.config.design_space:
        fix = "Give `prior: [results.csv]` and `design_space`, or make a study with `adda init DIR --from results.csv`."
        raise StudyError(Finding("config.yaml does not give both the past experiments and their inputs.", fix))
    return study


def _rounded(space: Space, design: Design) -> dict[str, Value]:
    """The design to about a thousandth of each range, since nobody can set an experiment more finely."""
    rounded = dict(design)
    for name, variable in space.items():
        if not variable.levels:
            low, high = variable.bounds
            value = float(design[name])
            digits = 2 - math.floor(math.log10(value if variable.log else high - low))
            rounded[name] = min(max(round(value, digits), low), high)
    return rounded
