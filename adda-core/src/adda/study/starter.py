"""The study that `adda init` writes."""

from pathlib import Path

from adda.api.errors import Finding, StudyError
from adda.study.study import BRIEF, CONFIG

_FILES = (BRIEF, CONFIG, "workspace/evaluator.py")


def write_starter(folder: Path) -> None:
    if taken := [name for name in _FILES if (folder / name).exists()]:
        raise StudyError(Finding(f"{folder} already holds {', '.join(taken)}.", "Choose another folder."))
    try:
        (folder / "workspace").mkdir(parents=True, exist_ok=True)
        for name in _FILES:
            (folder / name).write_bytes((Path(__file__).with_name("starter_files") / name).read_bytes())
    except OSError as error:
        raise StudyError(Finding(f"{folder} cannot be written: {error.strerror}.", "Choose another folder.")) from None
