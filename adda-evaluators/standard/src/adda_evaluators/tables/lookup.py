"""`evaluator.lookup`: a table of designs that are already scored."""

from pydantic import BaseModel, ConfigDict, Field

from adda import Description, Evaluator, Finding, Study, StudyError
from adda.problem import Name
from adda_evaluators.sources import declared_files, revision_of


class LookupConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    pool: str = Field(description="A CSV or xlsx file, or an f3dasm project folder.")
    input_columns: tuple[Name, ...] = Field((), description="By default the names in `design_space`.")
    output_columns: tuple[Name, ...] = Field((), description="By default `output_names`.")


class TableLookup(Evaluator):
    """A table of designs that are already scored. Each query gets the nearest."""

    name = "lookup"
    config = LookupConfig

    def describe(self, study: Study, value: LookupConfig) -> Description:
        from adda_evaluators.tables.nearest import Nearest
        from adda_evaluators.tables.sheets import files_of
        from adda_evaluators.tables.table import read_table

        config, path = study.config, study.path(value.pool)
        space = config.problem.space
        inputs, outputs = value.input_columns or tuple(space), value.output_columns or config.evaluator.output_names
        for key, names in (("input_columns", inputs), ("output_columns", outputs)):
            if not names:
                raise StudyError(Finding(f"config.yaml: evaluator.lookup.{key} is missing.", "List those columns."))
        if len({*inputs, *outputs}) < len(inputs) + len(outputs):
            raise StudyError(Finding("config.yaml: evaluator.lookup names a column twice.", "Name each once."))
        if space and space.keys() != set(inputs):
            problem = f"config.yaml: design_space has {', '.join(space)}, but input_columns has {', '.join(inputs)}."
            raise StudyError(Finding(problem, "Give both the same names."))
        table = read_table(
            path, inputs, outputs, space=space, numeric=[name for name in config.numeric_outputs if name in outputs]
        )
        if space and not (table := table.within(space)):
            raise StudyError(Finding(f"No row of {path} lies in design_space.", "Check its bounds, units and labels."))
        files = declared_files(study)
        # Of the values, so that saving the same table again, or in another format, changes nothing.
        nearest = Nearest(table, space)
        revision = revision_of(study, nearest.digest(), files)
        hidden = [path] if path.is_file() or not study.dir.is_relative_to(path.resolve()) else files_of(path)
        return Description(outputs, revision, hide=[*hidden, *files], evidence="lookup", table=nearest)
