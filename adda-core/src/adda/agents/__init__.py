"""Agents at work: sessions, the dispatcher, delegations and the chat loop."""
