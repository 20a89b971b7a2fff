"""OpenAI, and servers that speak Chat Completions, for adda."""
