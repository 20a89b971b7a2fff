"""The entry point."""

from adda import hookimpl
from adda.backends import Backend
from adda_backend_coding_agents.claude_code import ClaudeCode
from adda_backend_coding_agents.codex import Codex
from adda_backend_coding_agents.opencode import OpenCode


@hookimpl
def adda_backends() -> list[Backend]:
    return [ClaudeCode(), Codex(), OpenCode()]
