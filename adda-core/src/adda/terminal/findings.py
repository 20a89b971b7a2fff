"""Findings, as the user sees them."""

from collections.abc import Iterable

from adda.errors import Finding
from adda.terminal.text import printable


def print_findings(findings: Iterable[Finding], stderr: bool = True) -> None:
    """Print each problem, with its fix below it."""
    # Plugins' entry modules import this file, and rich is slow to load.
    from adda.terminal.plain import Terminal

    terminal = Terminal(stderr=stderr)
    for finding in findings:
        terminal.print(printable(finding.problem), style="red", soft_wrap=True)
        terminal.print(f"  {printable(finding.fix)}", soft_wrap=True)
