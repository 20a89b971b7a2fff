"""The live display on a terminal, plain lines elsewhere, and questions for the user."""

import asyncio
import contextlib
import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from adda.record.describe import describe_spending, number
from adda.record.record import Record
from adda.study.duration import clock
from adda.terminal.narration import Activity, narrate
from adda.terminal.plain import Terminal
from adda.terminal.summary import describe_usage, print_summary, short
from adda.terminal.text import one_line, printable

_ANSWER_SECONDS = 300
_PLAIN_EVERY_SECONDS = 5


class Progress:
    """Shows a live run, from its record alone. What it narrates also goes to debug/run.log."""

    def __init__(self, quiet: bool, interactive: bool) -> None:
        self._terminal = Terminal(quiet=quiet)
        self._interactive = interactive and not quiet
        self._live = Live(console=self._terminal, auto_refresh=False, transient=True, redirect_stdout=False)
        self._spinner = Spinner("dots", style="cyan")
        self._seen = self._counted = 0
        self._counted_at = time.monotonic()

    def offer_resume(self, unfinished: Path) -> None:
        """Before a new run starts, say that the last one could be continued instead."""
        command = printable(f"adda run {shlex.quote(short(unfinished))} --resume")
        self._terminal.print(
            "The newest run of this study did not finish, and can be resumed with nothing paid for twice.\n"
            f"This starts a new run. To resume that one instead, press Ctrl-C and run:\n  {command}\n",
            soft_wrap=True,
        )

    @contextlib.contextmanager
    def showing(self, record: Record, run_dir: Path) -> Iterator[None]:
        self._record, self._log = record, run_dir / "debug" / "run.log"
        self._seen = record.outcome.start_seq - 1
        try:
            with self._live if self._terminal.is_interactive else contextlib.nullcontext():
                yield
        finally:
            self._narrate()
            self._terminal.print()
            print_summary(self._terminal, record, run_dir)

    async def follow(self) -> None:
        while True:
            self._narrate()
            if self._live.is_started:
                self._live.update(self._dashboard(), refresh=True)
            await asyncio.sleep(0.2)

    async def ask(self, question: str) -> str | None:
        """The user's answer, or None if nobody is there to give one."""
        in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
        if not self._interactive or not (in_notebook or (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())):
            return None
        self._narrate()
        was_live = self._live.is_started
        self._live.stop()
        self._terminal.print(Text.assemble((printable(question), "bold"), " (Enter skips it)\n> "), end="")
        try:
            return (await (asyncio.to_thread(input) if in_notebook else _read_line())).strip()
        except (OSError, EOFError, NotImplementedError):
            self._terminal.print("No answer; going on.")
            return None
        finally:
            if was_live:
                self._live.start()

    def _narrate(self) -> None:
        record = self._record
        lines = [(event.time, line) for event in record.after(self._seen) if (line := narrate(record, event))]
        self._seen = record.seq
        ended = len(record.evaluations.rows) - record.evaluations.states["running"]
        due = time.monotonic() - self._counted_at > _PLAIN_EVERY_SECONDS
        if not self._live.is_started and ended > self._counted and due and record.outcome.status == "RUNNING":
            self._counted, self._counted_at = ended, time.monotonic()
            lines.append((time.time(), f"Evaluations {describe_spending(record)}; best {self._best()}"))
        for moment, line in lines:
            stamp = f"{clock(record.outcome.elapsed(moment))} "
            self._terminal.print(Text.assemble((stamp, "dim"), line))
            with contextlib.suppress(OSError), self._log.open("a", encoding="utf-8") as log:
                print(stamp + line, file=log)

    def _best(self) -> str:
        goal = self._record.problem.goal
        if goal and (best := self._record.evaluations.leader()):
            return one_line(f"{goal.column} = {number(best.value)} ({best.id})")
        return "none feasible yet" if goal else "not ranked: no objective is declared"

    def _dashboard(self) -> RenderableType:
        record = self._record
        budget, seconds = record.budget, record.outcome.start.budget
        sessions = record.fold(Activity).sessions
        who = [f"{agent}{'' if name == agent else f' {name}'}: {tool}" for name, (agent, tool) in sessions.items()]
        self._spinner.update(text=Text(one_line(" > ".join(who)) or "adda"))
        spent = Table.grid(padding=(0, 1))
        bar = [ProgressBar(budget.eval_budget, budget.spent, 30)] if budget.eval_budget else []
        spent.add_row(*bar, describe_spending(record))
        allowed = f" of {clock(seconds)}" if seconds else ""
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="dim")
        grid.add_row()
        grid.add_row("Working", self._spinner)
        grid.add_row("Evaluations", spent)
        grid.add_row("Best", Text(self._best(), "bold"))
        grid.add_row("Time", clock(record.outcome.elapsed(time.time())) + allowed)
        grid.add_row("Model", describe_usage(record))
        return grid


async def _read_line() -> str:
    """Without a thread, so that Ctrl-C and the time limit can end the wait."""
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await asyncio.wait_for(typed.wait(), _ANSWER_SECONDS)
    finally:
        loop.remove_reader(sys.stdin)
    return input()
