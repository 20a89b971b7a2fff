"""Plays the example study through the real SDK against a loopback server, and counts what adda sends."""

import json
import os
import shutil
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from adda import AgenticRun

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))


def measure(folder):
    from wire.anthropic_server import AnthropicServer
    from wire.example_player import play_the_example

    study = shutil.copytree(ROOT / "studies/example_study", folder / "study", ignore=shutil.ignore_patterns("runs"))
    with AnthropicServer(play_the_example) as server:
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="sk-loopback")
        status = AgenticRun(study, quiet=True).execute().status
    lead = [request for request in server.requests if "Done" in request.tools]
    bodies = [request.body for request in lead]
    return {
        "status": status,
        "model calls": len(server.requests),
        "tokens in the strategizer's prompt and tools": len(lead[0].system + json.dumps(bodies[0]["tools"])) // 4,
        "history is only appended to": all(
            now | {"messages": now["messages"][: len(before["messages"])]} == before for before, now in pairwise(bodies)
        ),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, value in measure(Path(scratch)).items():
            print(f"{name}: {value}")
