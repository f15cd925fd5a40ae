"""Registers the back office's pages."""

from assistant.insights import answers, audit, gaps  # noqa: F401
from assistant.conversations import admin  # noqa: F401
from assistant.studio import prompts  # noqa: F401
