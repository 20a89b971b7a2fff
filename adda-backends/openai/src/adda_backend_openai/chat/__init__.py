"""The Chat Completions API, which local servers and OpenRouter speak."""
