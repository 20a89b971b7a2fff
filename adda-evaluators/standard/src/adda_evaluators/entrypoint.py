"""`evaluator.entrypoint`: a function that the user ships."""

import os
from pathlib import Path

from adda import Description, Evaluator, Finding, Study, StudyError
from adda.formatting import did_you_mean
from adda_evaluators.loaders import load_function
from adda_evaluators.sources import declared_files, output_names, revision_of, with_local_imports


class Entrypoint(Evaluator):
    """A function with one argument for each input, as `workspace/evaluator.py:evaluate`."""

    name = "entrypoint"
    load = staticmethod(load_function)

    def describe(self, study: Study, value: str) -> Description:
        written, _, function = (part.strip() for part in value.rpartition(":"))
        if not written or not function:
            fix = 'Write the file and the function in it, such as "workspace/evaluator.py:evaluate".'
            raise StudyError(Finding(f'config.yaml: evaluator.entrypoint is "{value}".', fix))
        path = Path(
            os.path.abspath(study.path(written if written.endswith(".py") else f"{written.replace('.', '/')}.py"))
        )
        if not path.is_file():
            present = [str(file.relative_to(study.dir)) for file in study.contents() if file.suffix == ".py"]
            fix = (
                did_you_mean(written, present) if present else "Give the path of a Python file, relative to the study."
            )
            raise StudyError(Finding(f"config.yaml: evaluator.entrypoint names {path}, which does not exist.", fix))
        outputs = output_names(study)
        files = [*with_local_imports(path, study), *declared_files(study)]
        settings = {"path": str(path), "function": function, "study": str(study.dir)}
        # The order of the names decides which returned value is which.
        label = " ".join([function, *outputs])
        entry = str(path.relative_to(study.dir)) if study.dir in path.parents else path.name
        return Description(outputs, revision_of(study, label, files, entry), settings, hide=files)
