"""For authors of backends: what plays an agent."""

from adda.agents.chat import ChatBackend
from adda.api.backend import Backend, Conversation, Reply, Reservation, Session, ToolCall, ToolResult, Turn, Usage
from adda.api.seat import Seat, ToolSchema
from adda.errors import AgentStuck, BackendError, BrokenReply, ContextOverflow, TryAgain

__all__ = [
    "AgentStuck",
    "Backend",
    "BackendError",
    "BrokenReply",
    "ChatBackend",
    "ContextOverflow",
    "Conversation",
    "Reply",
    "Reservation",
    "Seat",
    "Session",
    "ToolCall",
    "ToolResult",
    "ToolSchema",
    "TryAgain",
    "Turn",
    "Usage",
]
