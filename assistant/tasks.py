"""Registers each feature's background jobs."""

import assistant.handoff.replying
import assistant.handoff.team
import assistant.conversations.retention  # noqa: F401
