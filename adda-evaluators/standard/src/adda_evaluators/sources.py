"""Which of a study's files make up an evaluator, and their digest."""

import ast
import hashlib
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from adda import Finding, Study, StudyError


def with_local_imports(entry: Path, study: Study) -> list[Path]:
    """The file and every module in the study, or beside the file, that it might import.

    A name is matched wherever it lies, since evaluators often add folders to sys.path.
    """
    by_name = defaultdict(list)
    beside = () if study.dir in entry.parents else entry.parent.iterdir()
    for path in (*study.contents(), *beside):
        if path.suffix in (".py", ".so") or path.is_dir():
            by_name[path.name.partition(".")[0]].append(path)
    found, waiting = {entry}, [entry]
    while waiting:
        for name in _imported_names(waiting.pop()):
            for path in by_name[name]:
                if path.is_dir() and study.dir not in path.parents:
                    new = set(path.rglob("*.py")) - found
                else:
                    new = {file for file in (path, path / "__init__.py") if file.is_file()} - found
                found |= new
                waiting += new
    return sorted(found)


def _imported_names(path: Path) -> Iterator[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(path.read_bytes() if path.suffix == ".py" else "")
    except (SyntaxError, ValueError, OSError):
        # The worker reports it, with its line.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for dotted in (getattr(node, "module", None) or "", *(alias.name for alias in node.names)):
                yield from dotted.split(".")


def output_names(study: Study) -> list[str]:
    if not study.config.evaluator.output_names:
        fix = "Name what the evaluator gives, such as `output_names: [y]`."
        raise StudyError(Finding("config.yaml: evaluator.output_names is missing.", fix))
    return list(study.config.evaluator.output_names)


def declared_files(study: Study) -> list[Path]:
    """`evaluator.files`: files, folders and patterns."""
    found = []
    for written in study.config.evaluator.files:
        path = study.path(written)
        matches = [path] if path.exists() else sorted(Path(path.anchor).glob(str(path.relative_to(path.anchor))))
        if not matches:
            problem = f"config.yaml: evaluator.files lists {written}, but there is no {path}."
            raise StudyError(Finding(problem, "Give a file, a folder or a pattern, relative to the study."))
        found += matches
    return found


def revision_of(study: Study, label: str, paths: Iterable[Path]) -> str:
    """The same wherever the study is copied to."""
    if pinned := study.config.evaluator.revision:
        return pinned
    digest = hashlib.sha256(label.encode())
    for path in sorted({file for top in paths for file in (top, *top.rglob("*")) if file.is_file()}):
        if "__pycache__" not in path.parts:
            name = path.relative_to(study.dir) if study.dir in path.parents else path.name
            try:
                with path.open("rb") as file:
                    digest.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
            except OSError as error:
                raise StudyError(Finding(f"{path} cannot be read: {error.strerror}.", "Make it readable.")) from None
    return digest.hexdigest()[:12]
