"""Which of a study's files make up an evaluator, and their digest."""

import ast
import hashlib
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PosixPath

from adda import Finding, Study, StudyError
from adda.evaluators import Revision, Sources


class _BehindLink(PosixPath):
    """A module that is found only by way of a linked folder. The revisions of record format 1 left those out."""


def with_local_imports(entry: Path, study: Study) -> list[Path]:
    """The file and every module in the study, or beside the file, that it might import.

    A name is matched wherever it lies, since evaluators often add folders to sys.path.
    """
    direct = _imports(entry, study, study.contents())
    linked = _imports(entry, study, study.contents(through_links=True)) - direct
    return sorted([*direct, *map(_BehindLink, linked)])


def _imports(entry: Path, study: Study, contents: Iterable[Path]) -> set[Path]:
    by_name = defaultdict(list)
    beside = () if study.dir in entry.parents else entry.parent.iterdir()
    for path in (*contents, *beside):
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
    return found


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


def revision_of(study: Study, label: str, paths: Iterable[Path], entry: str = "") -> str:
    """The digest of these files and folders, which a run then watches, and of a `label` that stands for settings.

    `entry` names the file that it starts from, if the label does not.
    The digest is the same wherever the study is copied to. Python's comments, docstrings and layout do not count.
    """
    if pinned := study.config.evaluator.revision:
        return pinned
    paths = list(paths)
    try:
        return Revision.of(Sources(study.dir, label + entry, paths), partial(_byte_digest, study, label, paths))
    except OSError as error:
        raise StudyError(Finding(f"{error.filename} cannot be read: {error.strerror}.", "Make it readable.")) from None


def _byte_digest(study: Study, label: str, paths: Iterable[Path]) -> str:
    """The revision as record format 1 had it."""
    digest = hashlib.sha256(label.encode())
    tops = (path for path in paths if not isinstance(path, _BehindLink))
    for path in sorted({file for top in tops for file in (top, *top.rglob("*")) if file.is_file()}):
        if "__pycache__" not in path.parts:
            name = path.relative_to(study.dir) if study.dir in path.parents else path.name
            with path.open("rb") as file:
                digest.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
