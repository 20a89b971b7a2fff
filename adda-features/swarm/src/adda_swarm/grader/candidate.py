"""The code under test, which runs only confined."""

from __future__ import annotations

import os
import stat
import subprocess
import tempfile
from dataclasses import dataclass
from typing import Any

MAX_OUTPUT = 100_000_000


class Unconfined(Exception):
    """The grader tried to run the candidate with its own rights."""


@dataclass
class Candidate:
    """`folder` holds a clean checkout. `prefix` confines a command to it."""

    folder: str
    prefix: list[str]
    env: dict[str, str]
    python: str
    exit_code: int | None = None

    def run_program(self, filename: str, *args: str, **options: Any) -> subprocess.CompletedProcess[str]:
        return self.run_command(self.python, filename, *args, **options)

    def run_command(
        self, *words: str, timeout: float | None = None, input: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """Raises `subprocess.TimeoutExpired`."""
        command = [*self.prefix, *map(str, words)]
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            given.write(input.encode())
            given.seek(0)
            with subprocess.Popen(command, cwd=self.folder, env=self.env, stdin=given, stdout=out, stderr=err) as child:
                try:
                    self.exit_code = child.wait(timeout)
                finally:
                    child.terminate()
                    child.wait()
                    self._remove_links()
            out.seek(0)
            err.seek(0)
            stdout, stderr = (file.read(MAX_OUTPUT).decode(errors="replace") for file in (out, err))
        return subprocess.CompletedProcess(words, self.exit_code, stdout, stderr)

    def _remove_links(self) -> None:
        """The grader would follow a link that the candidate left as its answer, perhaps to the true one."""
        os.chmod(self.folder, 0o700)
        for parent, folders, files in os.walk(self.folder):
            for path in (os.path.join(parent, name) for name in (*folders, *files)):
                if stat.S_ISDIR(mode := os.lstat(path).st_mode):
                    os.chmod(path, 0o700)
                elif not stat.S_ISREG(mode):
                    os.unlink(path)

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        """An audit hook, which stops the usual ways in which a grader runs the candidate by mistake."""
        if event == "subprocess.Popen" and list(args[1])[: len(self.prefix)] == self.prefix:
            return
        about = getattr(args[0], "co_filename", "") if event == "exec" else args[:3]
        if self.folder in str(about):
            raise Unconfined("the grader ran the candidate unconfined; it must use run_program or run_command")
