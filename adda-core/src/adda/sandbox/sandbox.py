"""Runs agents' code under a policy and a mechanism."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from adda.sandbox.mechanisms import MECHANISMS
from adda.sandbox.policy import Policy, real_path
from adda.sandbox.processes import Ended, kept, run_process

DISABLED = "disabled"
_PASSED_ON = ("LANG", "LANGUAGE", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR")
_PASSED_ON_PREFIXES = ("LC_", "OMP_", "OPENBLAS_", "MKL_")
_LONGEST_TEMP = 50


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private local folder, with a path short enough for the sockets in it."""
    base = None if len(str(real_path(tempfile.gettempdir()))) <= _LONGEST_TEMP else "/tmp"
    with tempfile.TemporaryDirectory(prefix="adda-", dir=base, ignore_cleanup_errors=True) as folder:
        yield real_path(folder)


@dataclass(frozen=True)
class Confined:
    """How to start one piece of agents' code. It may write `folder` and `temp`, which is also its HOME."""

    prefix: Sequence[str]
    env: dict[str, str]
    folder: Path
    temp: Path

    def command(self, *words: str) -> list[str]:
        """Start this as a direct child, in `folder` and with `env`. SIGTERM ends it with all its descendants."""
        return kept([*self.prefix, *words])

    def for_others(self) -> list[str]:
        """What another process, such as an evaluator, puts before a command to start it so."""
        return kept(self.prefix, by_this_process=False)

    async def run(self, *words: str | Path, limit: float | None) -> Ended:
        """Run a command to its end, or for `limit` seconds."""
        return await run_process([*self.prefix, *map(str, words)], limit, cwd=self.folder, env=self.env)


@dataclass(frozen=True)
class Sandbox:
    policy: Policy
    mechanism: str

    def reading(self, *paths: Path) -> "Sandbox":
        return replace(self, policy=self.policy.granting("read", *paths))

    @contextmanager
    def confine(self, folder: Path | None) -> Iterator[Confined]:
        """With no folder, the code gets an empty one that lasts as long as this context."""
        with scratch_folder() as scratch:
            temp = scratch / "t"
            folder = folder or scratch / "work"
            for path in (temp, folder):
                path.mkdir(parents=True, exist_ok=True)
            policy = self.policy.now().granting("write", folder, temp)
            prefix = [] if self.mechanism == DISABLED else MECHANISMS[self.mechanism](policy, folder, scratch)
            yield Confined(prefix, self._environment(temp), folder, temp)

    def _environment(self, temp: Path) -> dict[str, str]:
        """Only what is known to be harmless, since credentials go by any name."""
        passed = {k: v for k, v in os.environ.items() if k in _PASSED_ON or k.startswith(_PASSED_ON_PREFIXES)}
        return passed | {
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), *_absolute("PATH")]),
            "LD_LIBRARY_PATH": os.pathsep.join(_absolute("LD_LIBRARY_PATH")),
            "HOME": str(temp),
            "TMPDIR": str(temp),
            "PYTHONPATH": os.pathsep.join(self.policy.packages),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
        }


def _absolute(variable: str) -> list[str]:
    """An empty or relative entry would load the mechanism itself from the agent's folder, before it is confined."""
    return [entry for entry in os.environ.get(variable, "").split(os.pathsep) if os.path.isabs(entry)]
