"""Printing that reads no markup."""

import contextlib

from rich.console import Console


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
