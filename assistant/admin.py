"""Registers each feature's admin pages."""

import assistant.accounts.admin
import assistant.conversations.admin
import assistant.handoff.admin
import assistant.insights.audit
import assistant.insights.costs.page
import assistant.insights.gaps
import assistant.studio.assistants
import assistant.studio.checks.admin
import assistant.studio.mcp.servers
import assistant.studio.mcp.tools
import assistant.studio.organisation
import assistant.studio.prompts
import assistant.widget.admin  # noqa: F401
