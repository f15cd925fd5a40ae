"""Registers each feature's background jobs."""

import assistant.conversations.answers
import assistant.conversations.retention
import assistant.handoff.replying
import assistant.handoff.team
import assistant.insights.costs.budget
import assistant.insights.grouping
import assistant.studio.checks.jobs
import assistant.tools.invitations
import assistant.tools.mcp.catalogue  # noqa: F401
