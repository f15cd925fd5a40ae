"""Registers the back office's pages."""

from assistant.backoffice import audit, conversations, gaps, prompts  # noqa: F401
