"""The run's git repository. No git program runs, so nothing in a worker's folder can configure one."""

import io
import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dulwich.index import commit_tree
from dulwich.object_store import iter_tree_contents
from dulwich.objects import Blob, Commit
from dulwich.patch import write_tree_diff
from dulwich.repo import Repo

from adda import Refusal

MAX_FILES, MAX_BYTES = 10_000, 200_000_000
SKILLS = ".skills"
_LEFT_OUT = {".git", "__pycache__", SKILLS}
_DIFF_CHARACTERS = 6000


def files_in(folder: Path) -> dict[str, Path]:
    """Plain files only: the host would follow a link to what its maker may not read."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name.lower() not in _LEFT_OUT]
        for path in (Path(parent, name) for name in names if name.lower() not in _LEFT_OUT):
            if stat.S_ISREG(path.lstat().st_mode):
                found[str(path.relative_to(folder))] = path
    return found


class Repository:
    def __init__(self, repo: Repo) -> None:
        self._repo: Any = repo

    def head(self, branch: str) -> str | None:
        found = self._repo.refs.read_ref(f"refs/heads/{branch}".encode())
        return str(found.decode()) if found else None

    def move(self, branch: str, commit: str) -> None:
        # One host writes here, so a lock can only have been left by one that was killed.
        Path(self._repo.controldir(), "refs/heads", f"{branch}.lock").unlink(missing_ok=True)
        self._repo.refs[f"refs/heads/{branch}".encode()] = commit.encode()

    def commit(self, files: Mapping[str, Path], parent: str | None, author: str, message: str) -> str:
        """The parent itself if nothing changed, so that grading the same code again counts as a repeat."""
        if len(files) > MAX_FILES or sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
            raise Refusal(f"A commit holds at most {MAX_FILES:,} files and {MAX_BYTES:,} bytes. Remove some.")
        store, entries = self._repo.object_store, []
        for name, path in files.items():
            if (blob := Blob.from_string(path.read_bytes())).id not in store:
                store.add_object(blob)
            entries.append((os.fsencode(name), blob.id, 0o100755 if path.stat().st_mode & 0o100 else 0o100644))
        commit: Any = Commit()
        commit.tree, commit.parents = commit_tree(store, entries), [parent.encode()] if parent else []
        if parent and self._tree(parent) == commit.tree:
            return parent
        commit.author = commit.committer = f"{author} <>".encode()
        commit.author_time = commit.commit_time = int(time.time())
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = message.replace("\0", "").encode()
        store.add_object(commit)
        return str(commit.id.decode())

    def check_out(self, commit: str, folder: Path) -> None:
        """Make the folder hold just that commit, and any skills that it had."""
        folder.mkdir(parents=True, exist_ok=True)
        for entry in folder.iterdir():
            if entry.name != SKILLS:
                remove(entry)
        for name, mode, blob in iter_tree_contents(self._repo.object_store, self._tree(commit)):
            (path := folder / os.fsdecode(name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._repo[blob].data)
            path.chmod(mode & 0o777)

    def diff(self, old: str, new: str) -> str:
        write_tree_diff(out := io.BytesIO(), self._repo.object_store, self._tree(old), self._tree(new))
        text = out.getvalue().decode(errors="replace")
        return text if len(text) <= _DIFF_CHARACTERS else f"{text[:_DIFF_CHARACTERS]}\n[cut]"

    def _tree(self, commit: str) -> Any:
        return self._repo[commit.encode()].tree


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def create_repository(run_dir: Path) -> None:
    if (path := run_dir / "swarm/repo.git").exists():
        for lock in path.glob("objects/*/*.lock"):
            lock.unlink()
        return
    remove(draft := path.with_suffix(".draft"))
    draft.mkdir(parents=True)
    Repo.init_bare(draft, default_branch=b"seed").close()
    draft.rename(path)


@contextmanager
def repository(run_dir: Path) -> Iterator[Repository]:
    try:
        with Repo(run_dir / "swarm/repo.git") as repo:
            yield Repository(repo)
    except PermissionError as error:
        raise Refusal(f"{error.filename} cannot be used. Give yourself the rights to it with chmod.") from None
