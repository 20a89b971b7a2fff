"""Claude Code."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from adda.backends import Seat, Usage
from adda_backend_coding_agents.program import Launch, News
from adda_backend_coding_agents.runtime import DEFAULT_MODEL, TOOL_SECONDS, Runtime

_ENV = {
    "ENABLE_TOOL_SEARCH": "false",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "MCP_TOOL_TIMEOUT": str(1000 * TOOL_SECONDS),
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",
}


class ClaudeCode(Runtime):
    name, program, login = "claude_code", "claude", "claude auth login"
    install = "pip install claude-agent-sdk"
    bundled = "claude_agent_sdk", "_bundled/claude"

    def login_check(self) -> Sequence[str]:
        return ["auth", "status"]

    async def launch(self, program: str, seat: Seat, folder: Path, server: list[str]) -> Launch:
        servers = {"mcpServers": {"adda": {"command": server[0], "args": server[1:]}}}
        command = [
            *(program, "--print", "--verbose", "--output-format=stream-json"),
            *("--tools=", "--setting-sources=", "--disable-slash-commands", "--no-session-persistence"),
            *("--strict-mcp-config", f"--mcp-config={json.dumps(servers)}", "--allowedTools=mcp__adda"),
            *("--permission-mode=dontAsk", f"--system-prompt-file={folder / 'prompt.md'}"),
            *([] if seat.model == DEFAULT_MODEL else [f"--model={seat.model}"]),
        ]
        return Launch(command, _ENV)

    def read(self, event: dict[str, Any]) -> News:
        match event:
            case {"type": "result", "is_error": True}:
                return News(failure=str(event.get("result") or event.get("errors") or event.get("subtype")))
            case {"type": "result", "usage": used}:
                read, written = used.get("cache_read_input_tokens", 0), used.get("cache_creation_input_tokens", 0)
                return News(
                    usage=Usage(used["input_tokens"] + read + written, read, used["output_tokens"], None, written)
                )
            # A billing or login error comes dressed as a reply.
            case {"type": "assistant", "message": {"content": blocks}} if not event.get("error"):
                return News("\n".join(block["text"] for block in blocks if block["type"] == "text"))
        return News()
