"""The next experiments for a lab that has a table of past ones and no function."""

import math
from collections.abc import Mapping
from pathlib import Path

from adda import Design, Finding, Study, StudyError, Value, Variable, load_study, plural, read_prior, read_table
from adda_search.forecast import Forecast
from adda_search.optimiser import Observation, Optimiser

_TRIES = 5
# A batch of all but equal experiments would teach no more than one.
_APART = 0.03


def suggestions(folder: Path, count: int) -> tuple[list[dict[str, Value]], list[str]]:
    """Designs with their predictions, and sentences on how far to trust those."""
    study = _with_its_table_as_prior(load_study(folder))
    space, objective = study.config.design_space, study.config.objective
    assert space
    assert objective
    outside: list[str] = []
    rows = [Observation(*row) for rows in read_prior(study, (), (), (), outside.append).values() for row in rows]
    optimiser = Optimiser(space, objective, seed=study.config.seed, budget=_TRIES * count, apart=_APART)
    optimiser.tell(rows)
    seen = {tuple(_rounded(space, row.inputs).values()) for row in rows}
    designs: dict[tuple[Value, ...], Design] = {}
    for _ in range(_TRIES * count):
        for design in (_rounded(space, each) for each in optimiser.ask(int(len(designs) < count))):
            if (key := tuple(design.values())) not in seen:
                designs[key] = design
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
            spanned = read_table(study.path(lookup["pool"]), inputs, [config.objective.column]).span()
            overrides["design_space"] = {name: each.model_dump() for name, each in spanned.items()}
    study = load_study(study.dir, overrides)
    if not study.config.prior or not study.config.design_space:
        fix = "Give `prior: [results.csv]` and `design_space`, or make a study with `adda init DIR --from results.csv`."
        raise StudyError(Finding("config.yaml does not give both the past experiments and their inputs.", fix))
    return study


def _rounded(space: Mapping[str, Variable], design: Design) -> dict[str, Value]:
    """To about a thousandth of each range, since nobody can set an experiment more finely."""
    rounded = dict(design)
    for name, variable in space.items():
        if not variable.choices and variable.type != "integer":
            low, high = variable.bounds
            value = float(design[name])
            digits = 2 - math.floor(math.log10(value if variable.log else high - low))
            rounded[name] = min(max(round(value, digits), low), high)
    return rounded
