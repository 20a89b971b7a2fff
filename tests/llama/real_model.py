"""A real llama.cpp server with a very small real model. `make test-llama` sets it up and runs this file."""

import os
import socket
import subprocess
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from adda import load_run, verify
from adda.testing import make_study
from kit import adda, until

HOME = Path(os.environ["LLAMA_HOME"])


def is_up(url):
    with suppress(OSError):
        return urllib.request.urlopen(f"{url}/health")


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("window", [8192, 2048])
def test_a_weak_model_ends_the_run_honestly_and_adda_says_why(tmp_path, window):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [HOME / "bin/llama-server", "-m", HOME / "model.gguf", "--port", port, "--ctx-size", window, "--seed", 0]
    words += [
        "--parallel",
        1,
        "--predict",
        150,
        "--jinja",
        "--chat-template-file",
        Path(__file__).with_name("template.jinja"),
    ]
    study = make_study(tmp_path, backend="openai", model="smol", base_url=(url := f"http://127.0.0.1:{port}"))
    with (tmp_path / "server.log").open("w") as log, subprocess.Popen(list(map(str, words)), stderr=log) as server:
        try:
            until(lambda: is_up(url))
            ended = adda("run", study, "--set", "runtime.max_turns=12", "--set", "runtime.model_timeout=2h")
        finally:
            server.terminate()
    run = load_run(study)
    print(ended.stdout)

    assert ended.returncode in (1, 3)
    assert run.record.outcome.usage["input_tokens"] > 0
    assert any(cause in run.reason for cause in ("without calling a tool", "only errors", "max_turns", "--ctx-size"))
    assert verify(study).findings == []
