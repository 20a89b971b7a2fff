"""The files that make up an evaluator, and their digests."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from adda.study.code_digest import code_digest

# What interpreters, editors and file managers leave in a folder.
_LITTER = re.compile(
    r"__pycache__|\.git|\.ipynb_checkpoints|\.DS_Store|\..*\.sw.|\.#.*|#.*#|.*~|\.~lock\..*|~\$.*|\.nfs[0-9a-f]+"
)
# A file's times come from a clock that ticks every few milliseconds, so a second edit within a tick would not show.
_TICK_NS = 20_000_000
_DIGITS = 16
# A file's inode, its size and its two times; empty if there is no such file.
Signature = tuple[int, ...]


def signature_of(path: str) -> Signature:
    try:
        stat = os.stat(path)
    except OSError:
        return ()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


class Sources:
    """An evaluator's files and folders, and the `label` that stands for its settings.

    A file is read again only once its size or its times have changed.
    """

    def __init__(self, study_dir: Path, label: str, paths: Iterable[Path]) -> None:
        self.label = hashlib.sha256(label.encode()).hexdigest()[:_DIGITS]
        self._study_dir, self._paths = study_dir, sorted(set(paths))
        self._digests: dict[str, tuple[Signature | None, str]] = {}
        self._watched: dict[str, Signature | None] = {}

    def files(self) -> dict[str, str]:
        """The path of each file, by a name that is the same wherever the study is copied to.

        This starts a new look: `is_untouched` then covers these folders, and the files that `digest` is asked for.
        """
        self._watched = {}
        found: dict[str, str] = {}
        for top in self._paths:
            name = str(top.relative_to(self._study_dir)) if self._study_dir in top.parents else top.name
            for each, path in self._walk("" if top == self._study_dir else name, str(top), ()):
                # Files outside the study may share a name.
                while found.setdefault(each, path) != path:
                    each = f"another {each}"
        return found

    def _walk(self, name: str, path: str, above: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        if os.path.isfile(path):
            yield name, path
        elif os.path.isdir(path) and (real := os.path.realpath(path)) not in above and os.access(path, os.R_OK):
            self._watch(path)
            for entry in sorted(os.listdir(path)):
                if not _LITTER.fullmatch(entry):
                    yield from self._walk(os.path.join(name, entry), os.path.join(path, entry), (*above, real))

    def lists(self, path: str) -> bool:
        """Whether this file is a source by its own name, and not by lying in a folder."""
        return Path(path) in self._paths

    def digest(self, path: str) -> str:
        """Of Python source, only what it does counts. Raises OSError."""
        signature = self._watch(path)
        earlier, digest = self._digests.get(path, (None, ""))
        if not signature or signature != earlier:
            with open(path, "rb") as file:
                of_code = code_digest(file.read()) if path.endswith(".py") else None
                file.seek(0)
                digest = (of_code or hashlib.file_digest(file, "sha256").hexdigest())[:_DIGITS]
            self._digests[path] = signature, digest
        return digest

    def is_untouched(self) -> bool:
        """Whether all is as it was at the last look. This costs one `stat` for each file and folder."""
        return all(signature_of(path) == signature for path, signature in self._watched.items())

    def _watch(self, path: str) -> Signature | None:
        """None if the file was changed so lately that its signature cannot be trusted yet."""
        signature = signature_of(path)
        is_fresh = signature and abs(time.time_ns() - signature[-1]) < _TICK_NS
        self._watched[path] = None if is_fresh else signature
        return self._watched[path]


class Revision(str):
    """A revision's name, with the `sources` that it is a digest of, so that a run can watch them.

    `files` holds their digests by name. `former` gives the name that record format 1 had for the same evaluator.
    """

    sources: Sources
    files: dict[str, str]
    former: Callable[[], str]

    @classmethod
    def of(cls, sources: Sources, former: Callable[[], str]) -> "Revision":
        """Raises OSError if a file cannot be read."""
        files = {name: sources.digest(path) for name, path in sources.files().items()}
        revision = cls(hashlib.sha256(ascii([sources.label, sorted(files.items())]).encode()).hexdigest()[:12])
        revision.sources, revision.files, revision.former = sources, files, former
        return revision
