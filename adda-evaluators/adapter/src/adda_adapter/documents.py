"""Reading the JSON and TOML that adapters and users write."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from adda import Finding, StudyError
from adda.commands import read_config

T = TypeVar("T")
Word = Annotated[str, Field(min_length=1)]
MAX_BYTES = 500_000_000


class Document(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StudyError(Finding(f"{path} is over {MAX_BYTES:,} bytes.", "Use a smaller file."))
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise StudyError(Finding(f"{path} cannot be read: {error.strerror}.", "Check the path.")) from None
    except UnicodeDecodeError:
        raise StudyError(Finding(f"{path} is not UTF-8 text.", "Save it again with the encoding UTF-8.")) from None


def parsed(kind: type[T], text: str, source: str, toml: bool = False) -> T:
    try:
        data: Any = tomllib.loads(text) if toml else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise StudyError(Finding(f"{source} is not {'TOML' if toml else 'JSON'}: {error}.", "Correct it.")) from None
    return read_config(kind, data, source=source)


def read_document(kind: type[T], path: Path) -> T:
    return parsed(kind, read_text(path), str(path), toml=path.suffix == ".toml")
