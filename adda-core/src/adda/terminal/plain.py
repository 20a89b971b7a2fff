"""Printing that is safe for text from models and users."""

import contextlib
import re
from collections.abc import Iterable

from rich.console import Console

from adda.api.errors import Finding

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Without the control characters that would act on a terminal."""
    return _CONTROLS.sub("", text)


def one_line(text: str, width: int = 110) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= width else f"{line[: width - 3]}..."


class Terminal(Console):
    """Reads no markup in what it prints, and leaves long lines whole, so that paths can be copied."""

    def __init__(self, stderr: bool = False, quiet: bool = False) -> None:
        super().__init__(stderr=stderr, quiet=quiet, markup=False, emoji=False, highlight=False, force_jupyter=False)
        self.soft_wrap = not self.is_terminal
        with contextlib.suppress(AttributeError):
            self.file.reconfigure(errors="replace")  # type: ignore[attr-defined]

    def on_broken_pipe(self) -> None:
        """A run goes on when the program that reads its output has gone."""
        self.quiet = True
        with contextlib.suppress(SystemExit):
            super().on_broken_pipe()


def print_findings(findings: Iterable[Finding], stderr: bool = True) -> None:
    terminal = Terminal(stderr=stderr)
    for finding in findings:
        terminal.print(printable(finding.problem), style="red", soft_wrap=True)
        terminal.print(f"  {printable(finding.fix)}", soft_wrap=True)
