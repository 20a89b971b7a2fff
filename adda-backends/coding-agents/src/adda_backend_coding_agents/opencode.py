"""OpenCode."""

import json
from pathlib import Path
from typing import Any

from adda.backends import Seat, Usage
from adda_backend_coding_agents.program import Launch, News
from adda_backend_coding_agents.runtime import DEFAULT_MODEL, TOOL_SECONDS, Runtime

_OFF = ("AUTOUPDATE", "CLAUDE_CODE", "EXTERNAL_SKILLS", "LSP_DOWNLOAD", "MODELS_FETCH", "PROJECT_CONFIG", "SHARE")


class OpenCode(Runtime):
    name, program, login = "opencode", "opencode", "opencode auth login"
    install = "npm install -g opencode-ai"

    async def launch(self, program: str, seat: Seat, folder: Path, server: list[str]) -> Launch:
        # An agent's own rules come last, and so win over those in the user's config.
        permission = {"*": "deny", "adda_*": "allow"}
        config = {
            "share": "disabled",
            "snapshot": False,
            "mcp": {"adda": {"type": "local", "command": server, "timeout": 1000 * TOOL_SECONDS}},
            "agent": {"adda": {"mode": "primary", "prompt": f"{{file:{folder}/prompt.md}}", "permission": permission}},
        }
        env = {"OPENCODE_CONFIG_CONTENT": json.dumps(config), **{f"OPENCODE_DISABLE_{name}": "1" for name in _OFF}}
        # Several at once collide in the user's own database of sessions.
        env["OPENCODE_DB"] = str(folder / "sessions.db")
        model = [] if seat.model == DEFAULT_MODEL else [f"--model={seat.model}"]
        # With a title given, it makes no model call to find one.
        return Launch([program, "run", "--pure", "--format=json", "--agent=adda", "--title=adda", *model], env)

    def read(self, event: dict[str, Any]) -> News:
        match event:
            case {"type": "text", "part": {"text": text}}:
                return News(text)
            case {"type": "step_finish", "part": {"tokens": used}}:
                read, written = used["cache"]["read"], used["cache"]["write"]
                total, output = used["input"] + read + written, used["output"] + used["reasoning"]
                return News(usage=Usage(total, read, output, None, written) if total else Usage())
            case {"type": "error", "error": error}:
                return News(failure=str(error.get("data", {}).get("message") or error))
        return News()
