"""Registers each feature's admin pages."""

import assistant.accounts.admin
import assistant.backoffice.admin
import assistant.handoff.admin
import assistant.widget.admin  # noqa: F401
