"""The public API for writing tools. `docs/tools.md` is its manual."""

from assistant.tools.definition import ToolContext, ToolError
from assistant.tools.policy import RowPolicy
from assistant.tools.registry import about_user, tool
from assistant.tools.signals import demo_loaded, demo_removed

__all__ = [
    "RowPolicy",
    "ToolContext",
    "ToolError",
    "about_user",
    "demo_loaded",
    "demo_removed",
    "tool",
]
