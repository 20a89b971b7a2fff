"""The tools that core gives to agents."""
