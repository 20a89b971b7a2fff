"""What a person sees, on a real pseudo-terminal and through a pipe."""

import os
import pty
import re
import subprocess
from contextlib import suppress

from adda import load_run
from adda.testing import make_study
from kit import LEAN, adda, command
from wire.openai_server import OpenAIServer

SLOW = "import time\ndef evaluate(x1, x2):\n    time.sleep(0.1)\n    return x1**2 + x2**2"


def on_a_terminal(*words, typed=b""):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command(*words), stdin=theirs, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as screen:
            while chunk := screen.read(4096):
                shown += chunk
    return re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode())


def test_a_terminal_shows_who_works_the_budget_and_the_best_and_then_a_summary(tmp_path):
    shown = on_a_terminal("run", make_study(tmp_path, code=SLOW, eval_budget=12, runtime=LEAN, backend="autopilot"))

    for pattern in (r"Working .*implementer D001: Search", r"Evaluations .* \d of 12", r"Best +y = ", r"Time +0:00"):
        assert re.search(pattern, shown)
    assert re.search(r"(?s)GATED: .*Headline +y = .*Run +", shown)


def test_a_question_is_asked_on_a_terminal_and_never_through_a_pipe(tmp_path):
    def answer(request):
        if "StatementReview" in request.tools:
            return [("StatementReview", {"gaps": [{"element": "validity", "problem": "No.", "question": "Limits?"}]})]
        return "\x1b]0;a new title\x07 [bold]no tools[/bold]"

    with OpenAIServer(answer) as server:
        study = make_study(tmp_path, backend="openai", model="m", base_url=server.url)
        piped = adda("run", study).stdout
        assert load_run(study).record.outcome.clarifications == []
        shown = on_a_terminal("run", study, typed=b"None at all.\n")

    assert load_run(study).record.outcome.clarifications == [("Limits?", "None at all.")]
    assert "Limits?" in shown
    assert "Limits?" not in piped
    assert "\x1b" not in piped
    assert "[bold]no tools" in piped
