"""Chooses a mechanism by trying the real policy under it."""

import json
import os
import socket
import sys

from adda.errors import Finding, StudyError
from adda.sandbox.mechanisms import MECHANISMS
from adda.sandbox.policy import Policy
from adda.sandbox.sandbox import DISABLED, Sandbox, scratch_folder
from adda.study.study import BRIEF, Study

_PROBE = """
import json, socket, sys

def works(how, target):
    try:
        if how == "connect":
            return bool(socket.create_connection(("127.0.0.1", target), 5))
        with open(target, how) as file:
            return how == "ab" or bool(file.read(1))
    except OSError:
        return False

for what, how, target, expected in json.loads(sys.argv[1]):
    if works(how, target) != expected:
        sys.exit(f"confined code {'cannot' if expected else 'can still'} {what}")
"""


async def choose_sandbox(study: Study, policy: Policy) -> Sandbox:
    config = study.config.sandbox
    if not config.enabled:
        return Sandbox(policy, DISABLED)
    native = ["sandbox-exec"] if sys.platform == "darwin" else [name for name in MECHANISMS if name != "sandbox-exec"]
    failures = []
    for name in native if config.mechanism == "auto" else [config.mechanism]:
        sandbox = Sandbox(policy, name)
        if not (failure := await _self_test(study, sandbox)):
            return sandbox
        failures.append(f"{name}: {failure}")
    raise StudyError(
        Finding(
            f"Agents' code cannot be confined on this machine ({'; '.join(failures)}).",
            "Install bubblewrap, or use Linux 6.7 or later for Landlock. To let agents' code run with all your "
            "rights, put `sandbox: {enabled: false}` in config.yaml.",
        )
    )


async def _self_test(study: Study, sandbox: Sandbox) -> str | None:
    policy, brief = sandbox.policy, study.dir / BRIEF
    with scratch_folder() as outside, socket.create_server(("127.0.0.1", 0)) as listener:
        for name in ("secret", "record"):
            (outside / name).write_text(name)
        hidden = [path for path, access in policy.changes() if access == "none" and path.is_file()]
        trials = [
            ("write its own folder", "ab", "probe", True),
            ("read the brief", "rb", str(brief), policy.access(brief) != "none" and brief.exists()),
            ("read the record", "rb", str(outside / "record"), True),
            ("write the record", "ab", str(outside / "record"), False),
            ("read files outside the study", "rb", str(outside / "secret"), False),
            ("read adda's environment", "rb", f"/proc/{os.getpid()}/environ", False),
            ("use the network", "connect", listener.getsockname()[1], policy.network),
            *((f"read {path}", "rb", str(path), False) for path in hidden[:200]),
        ]
        with sandbox.reading(outside / "record").confine(None) as confined:
            return (await confined.run(sys.executable, "-c", _PROBE, json.dumps(trials), limit=120)).problem
