"""Claude Code, Codex and OpenCode play adda's agents, with adda's tools in place of their own."""
