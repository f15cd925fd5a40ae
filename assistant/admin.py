"""Registers each feature's admin pages."""

import assistant.widget.admin  # noqa: F401
