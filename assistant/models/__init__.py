"""The assistant's tables, a module for each feature."""

from assistant.models.calls import ToolCall
from assistant.models.conversations import DEGRADED, Conversation, Status, Turn
from assistant.models.handoffs import Handoff
from assistant.models.usage import Usage
from assistant.models.widget import Widget

__all__ = ["DEGRADED", "Conversation", "Handoff", "Status", "ToolCall", "Turn", "Usage", "Widget"]
