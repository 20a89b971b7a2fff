"""What agents' code, and their file tools, may touch."""

import fnmatch
import glob
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from adda.study.study import RUNS, Study

Access = Literal["none", "read", "write"]

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix/store", "/gnu/store")
_SYSTEM_CACHES = ("/var/cache/fontconfig", "/System", "/Library", "/private/var/db")
_NAME_SERVICE = ("/etc/resolv.conf",)
_SYSTEM_SECRETS = ("/etc/shadow*", "/etc/gshadow*", "/etc/ssh", "/etc/ssl/private", "/etc/environment", "/etc/munge")
_PRIVATE = (".", "__pycache__")
# What editors, file managers and Python put after a file's stem to name a copy of it.
_COPY_ENDING = re.compile(r"#|~|\.~.*|\.(bak|orig|pyc)")
_COPY_MARK = re.compile(r"( - |[ _.-])copy\b| \(.*\)", re.IGNORECASE)


@dataclass(frozen=True)
class Policy:
    """Access by real path. The deepest rule above a path decides, and with none there is no access.

    `names` are the paths as they were written, whose links must still lead somewhere inside the sandbox.
    `find_hidden` lists what is to be hidden at this moment. `guarded` gives the entries of the folders that hold the
    evaluator's files. Only those are shown, since more that must be hidden may appear there while code runs.
    """

    rules: Mapping[Path, Access]
    names: frozenset[Path]
    packages: tuple[str, ...]
    network: bool
    find_hidden: Callable[[], set[Path]] = set
    guarded: Mapping[Path, Sequence[str]] = field(default_factory=dict)

    def now(self) -> "Policy":
        """The policy with what has appeared since it was made. Ask for this before each use."""
        # Listed first, so that nothing is shown that appeared too late to be hidden.
        guarded = {folder: _names_in(folder) for folder in self.guarded}
        return replace(self, rules={**dict.fromkeys(self.find_hidden(), "none"), **self.rules}, guarded=guarded)

    def access(self, path: Path) -> Access:
        real = real_path(path)
        return next((self.rules[above] for above in (real, *real.parents) if above in self.rules), "none")

    def granting(self, access: Access, *paths: Path) -> "Policy":
        """For the host's own folders, which may lie inside what is hidden."""
        added = {real_path(path): access for path in paths}
        return replace(self, rules={**self.rules, **added}, names=self.names | set(paths))

    def changes(self) -> list[tuple[Path, Access]]:
        """The rules that alter what they inherit and whose path exists, outermost first."""
        found = [(path, access) for path, access in self.rules.items() if self.access(path.parent) != access]
        return sorted((path, access) for path, access in found if os.path.exists(path))


def real_path(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def study_policy(study: Study, secrets: Sequence[Path]) -> Policy:
    """What agents may touch in this study. `secrets` are hidden, with their backup copies."""
    sandbox = study.config.sandbox
    # A folder on the import path that holds the study or the home is a checkout or a desk, not a package folder.
    packages = tuple(
        entry
        for entry in _import_path()
        if not any(place.is_relative_to(real_path(entry)) for place in (study.dir, real_path(Path.home())))
    )
    interpreter = [Path(path) for path in (sys.prefix, sys.base_prefix, sys.executable, *packages)]
    system = (*_SYSTEM, *_SYSTEM_CACHES, *(_NAME_SERVICE if sandbox.network else ()))
    readable = [*map(Path, system), *interpreter, study.dir, *map(study.path, sandbox.read)]

    secrets = [*secrets, *map(study.path, sandbox.hide)]
    system_secrets = (real_path(path) for pattern in _SYSTEM_SECRETS for path in glob.glob(pattern))
    denied = {*_hidden(study, secrets), *system_secrets, real_path(study.dir / RUNS)}
    needed = {real_path(path) for path in (*interpreter, study.dir)}
    rules: dict[Path, Access] = {
        path: "read" for path in map(real_path, readable) if path in needed or denied.isdisjoint(path.parents)
    }
    if str(Path.home()) not in ("/", str(study.dir)):
        rules.setdefault(real_path(Path.home()), "none")
    rules |= dict.fromkeys(denied, "none")
    files = [real_path(path) for path in secrets if os.path.isfile(path)]
    guarded = {study.dir, *(path.parent for path in files if path.suffix == ".py" or study.dir in path.parents)}
    find_hidden = partial(_hidden, study, secrets)
    return Policy(rules, frozenset(readable), packages, sandbox.network, find_hidden, dict.fromkeys(guarded, ()))


def _hidden(study: Study, secrets: Sequence[Path]) -> set[Path]:
    """The real paths of the secrets, their copies, and the study's dot-files and caches."""
    private = [path for path in study.contents() if path.name.startswith(_PRIVATE)]
    found = {real_path(path) for path in private} - {real_path(sys.prefix)}
    by_folder = defaultdict(list)
    for secret in {*secrets, *map(real_path, secrets)}:
        by_folder[secret.parent].append(secret)
    for folder, originals in by_folder.items():
        found.update(map(real_path, (*originals, *(folder / name for name in _copies(originals, _names_in(folder))))))
    return found


def _copies(originals: Sequence[Path], names: Sequence[str]) -> set[str]:
    """Those of a folder's names that may hold what one of these files does."""
    suffixes, found = defaultdict(set), set()
    for path in originals:
        suffixes[path.stem].add(path.suffix)
        if path.suffix == ".py":
            found.add("__pycache__")
        # What a feature hides may be a pattern.
        if "*" in path.name:
            found.update(fnmatch.filter(names, path.name))
    for name in names:
        bare = name.lstrip("#.")
        for end in range(1, len(bare)):
            if any(_marks_a_copy(bare[end:], suffix) for suffix in suffixes.get(bare[:end], ())):
                found.add(name)
    return found


def _marks_a_copy(rest: str, suffix: str) -> bool:
    """`rest` is what follows the original's stem in a name, and `suffix` is what follows it in the original's."""
    keeps_the_name = suffix and rest.startswith(suffix)
    return bool(keeps_the_name or _COPY_ENDING.fullmatch(rest) or (_COPY_MARK.match(rest) and rest.endswith(suffix)))


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _import_path() -> list[str]:
    """That of a fresh interpreter: this one's also holds the folder that it was started in."""
    ask = [sys.executable, "-P", "-c", "import sys; print(*sys.path, sep='\\0', end='')"]
    return [os.fsdecode(entry) for entry in subprocess.check_output(ask, cwd="/").split(b"\0") if entry]
