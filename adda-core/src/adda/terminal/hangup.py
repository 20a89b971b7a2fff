"""Carrying on when the terminal is closed."""

import contextlib
import errno
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any, TextIO


@contextlib.contextmanager
def outliving_the_terminal() -> Iterator[None]:
    """Within this SIGHUP is ignored, as under nohup, and output that nobody can read any more is dropped.

    A program that has its own handler or its own streams, such as Jupyter, keeps them.
    """
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGHUP, signal.SIG_DFL)
        for stream, original, redirect in (
            (sys.stdout, sys.__stdout__, contextlib.redirect_stdout),
            (sys.stderr, sys.__stderr__, contextlib.redirect_stderr),
        ):
            if original is not None and stream is original:
                guarded = _GuardedStream(original)
                stack.enter_context(redirect(guarded))
                # So that the caller, too, finds a stream that it can write to.
                stack.callback(guarded.probe)
        yield


class _GuardedStream:
    """A text stream that turns to the null device once its terminal or its reader has gone."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._guard():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._guard():
            self._stream.flush()

    def probe(self) -> None:
        """A terminal that has been closed refuses even an empty write."""
        with contextlib.suppress(OSError, ValueError), self._guard():
            os.write(self._stream.fileno(), b"")

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.EIO, errno.EPIPE):
                raise
            with open(os.devnull, "wb") as null:
                os.dup2(null.fileno(), self._stream.fileno())
