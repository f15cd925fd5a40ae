"""Registers the back office's pages."""

from assistant.backoffice import answers, audit, conversations, gaps, prompts  # noqa: F401
