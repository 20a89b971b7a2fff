"""The documents in the study's literature/ folder."""

import hashlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path

from adda import Context, Study
from adda.system import replace_file

FOLDER = "literature"
_KINDS = (".pdf", ".txt", ".md", ".tex", ".rst")
_SECONDS = 120


@dataclass(frozen=True)
class Document:
    """`problem` says why it has no pages."""

    name: str
    pages: list[str]
    problem: str = ""


def files_on(study: Study) -> list[Path]:
    found = (path for path in (study.dir / FOLDER).rglob("*") if path.is_file())
    return sorted(path for path in found if "/." not in f"/{path.relative_to(study.dir)}")


async def read_documents(ctx: Context) -> list[Document]:
    return [await _read(ctx, path) for path in files_on(ctx.study)]


async def _read(ctx: Context, path: Path) -> Document:
    name, stat = str(path.relative_to(ctx.study.dir)), path.stat()
    if path.suffix.lower() not in _KINDS:
        return Document(name, [], "only PDFs and plain text are read")
    key = hashlib.sha256(repr((name, stat.st_size, stat.st_mtime_ns)).encode()).hexdigest()[:16]
    cached = ctx.run_dir / "debug" / FOLDER / f"{key}.json"
    if not cached.exists():
        with ctx.confine() as confined:
            ended = await confined.run(
                sys.executable, "-P", Path(__file__).with_name("extract.py"), path, limit=_SECONDS
            )
        pages = [] if ended.problem else json.loads(ended.stdout)
        scan = "" if "".join(pages).strip() else "it holds no text, so it may be a scan"
        replace_file(cached, json.dumps([pages, ended.problem or scan]))
    return Document(name, *json.loads(cached.read_text()))
