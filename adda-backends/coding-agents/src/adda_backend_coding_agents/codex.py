"""Codex."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from adda.backends import BackendError, Seat, Usage
from adda.system import run_process
from adda_backend_coding_agents.program import Launch, News
from adda_backend_coding_agents.runtime import DEFAULT_MODEL, TOOL_SECONDS, Runtime

# Its catalogue gives each model tools of its own, and hides MCP tools behind a code runner or a search.
_PLAIN_MODEL: dict[str, Any] = {
    "tool_mode": "direct",
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
}
_FEATURES_OFF = (
    *("shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation", "sleep_tool", "goals", "hooks"),
    *("multi_agent", "multi_agent_v2", "plugins", "remote_plugin", "apps", "tool_suggest", "skill_search", "memories"),
    *("browser_use", "browser_use_external", "computer_use", "code_mode", "code_mode_host", "workspace_dependencies"),
    *("daemon_auto_start", "unbounded_connection_retries", "mcp_lazy_stdio_startup"),
)


class Codex(Runtime):
    name, program, login = "codex", "codex", "codex login"
    install = "pip install openai-codex"
    bundled = "codex_cli_bin", "bin/codex"

    def login_check(self) -> Sequence[str]:
        return super().login_check() if os.environ.get("CODEX_API_KEY") else ["login", "status"]

    async def launch(self, program: str, seat: Seat, folder: Path, server: list[str]) -> Launch:
        listed = await run_process([program, "debug", "models", "--bundled"], 60, cwd=folder)
        if listed.problem:
            raise BackendError(f"codex could not list its models, as {listed.problem}. Upgrade it: `{self.install}`.")
        models = [model | _PLAIN_MODEL for model in json.loads(listed.stdout)["models"]]
        (folder / "models.json").write_text(json.dumps({"models": models}))
        settings: dict[str, Any] = {
            "model_catalog_json": str(folder / "models.json"),
            "model_instructions_file": str(folder / "prompt.md"),
            "web_search": "disabled",
            "project_doc_max_bytes": 0,
            "skills.include_instructions": False,
            "tools.experimental_request_user_input.enabled": False,
            "mcp_servers.adda.command": server[0],
            "mcp_servers.adda.args": server[1:],
            "mcp_servers.adda.required": True,
            "mcp_servers.adda.tool_timeout_sec": TOOL_SECONDS,
            "mcp_servers.adda.default_tools_approval_mode": "approve",
            **{f"features.{name}": False for name in _FEATURES_OFF},
            **({"openai_base_url": url} if (url := os.environ.get("OPENAI_BASE_URL")) else {}),
            **({} if seat.model == DEFAULT_MODEL else {"model": seat.model}),
        }
        command = [program, "exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules"]
        command += ["--skip-git-repo-check", "--sandbox=read-only"]
        return Launch(
            [*command, *(f"--config={k}={json.dumps(v, ensure_ascii=False)}" for k, v in settings.items()), "-"]
        )

    def read(self, event: dict[str, Any]) -> News:
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                return News(text)
            case {"type": "turn.completed", "usage": used}:
                return News(usage=Usage(used["input_tokens"], used.get("cached_input_tokens"), used["output_tokens"]))
            case {"type": "turn.failed", "error": {"message": message}}:
                return News(failure=message)
        return News()
