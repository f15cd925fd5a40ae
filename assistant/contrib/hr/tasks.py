"""The app's background jobs, where the worker looks for them."""

from assistant.contrib.hr.invitations import send

__all__ = ["send"]
