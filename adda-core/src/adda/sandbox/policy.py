"""What agents' code, and their file tools, may touch."""

import glob
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from adda.study.study import RUNS, Study

Access = Literal["none", "read", "write"]

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys", "/nix/store", "/gnu/store")
_SYSTEM_CACHES = ("/var/cache/fontconfig", "/System", "/Library", "/private/var/db")
_NAME_SERVICE = ("/etc/resolv.conf",)
_SYSTEM_SECRETS = ("/etc/shadow*", "/etc/gshadow*", "/etc/ssh", "/etc/ssl/private", "/etc/environment", "/etc/munge")


@dataclass(frozen=True)
class Policy:
    """Access by real path. The deepest rule above a path decides, and with none there is no access.

    `names` are the paths as they were written, whose links must still lead somewhere inside the sandbox.
    """

    rules: Mapping[Path, Access]
    names: frozenset[Path]
    packages: tuple[str, ...]
    network: bool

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

    private = [path for path in study.contents() if path.name.startswith((".", "__pycache__"))]
    hidden = [
        *secrets,
        *(copy for path in secrets for copy in path.parent.glob(f"{glob.escape(path.name)}?*") if path.suffix),
        *map(study.path, sandbox.hide),
        *(Path(path) for pattern in _SYSTEM_SECRETS for path in glob.glob(pattern)),
        study.dir / RUNS,
        *(path for path in private if real_path(path) != real_path(sys.prefix)),
    ]
    denied = {real_path(path) for path in hidden}
    needed = {real_path(path) for path in (*interpreter, study.dir)}
    rules: dict[Path, Access] = {
        path: "read" for path in map(real_path, readable) if path in needed or denied.isdisjoint(path.parents)
    }
    if str(Path.home()) not in ("/", str(study.dir)):
        rules.setdefault(real_path(Path.home()), "none")
    rules |= dict.fromkeys(denied, "none")
    return Policy(rules, frozenset(readable), packages, sandbox.network)


def _import_path() -> list[str]:
    """That of a fresh interpreter: this one's also holds the folder that it was started in."""
    ask = [sys.executable, "-P", "-c", "import sys; print(*sys.path, sep='\\0', end='')"]
    return [os.fsdecode(entry) for entry in subprocess.check_output(ask, cwd="/").split(b"\0") if entry]
