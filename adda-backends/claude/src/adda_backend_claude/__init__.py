"""Claude models for adda, through the anthropic SDK."""
