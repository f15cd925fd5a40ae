"""A registry of each test's own, and a way to run a tool."""

from copy import copy

import pytest
from django.contrib.auth.models import User

from assistant.contrib.hr import sample
from assistant.tools import ToolContext, registry, runner
from assistant.tools.definition import Tool


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "tools", dict(registry.tools))
    monkeypatch.setattr(registry, "hooks", list(registry.hooks))


@pytest.fixture
def run(db):
    """Run a function as a tool, for a user or for the username of a fictional employee."""
    sample.load()
    employees = User.objects.in_bulk(field_name="username")

    def run(function, user="e001", *, write=False, timeout=5, lang="en", ledger=None):
        function.__name__, function.__doc__ = function.__name__.strip("<>"), "A tool under test."
        tool = Tool(function, confirm="Go on?" if write else None, timeout=timeout)
        user = copy(employees[user]) if isinstance(user, str) else user
        return runner.run(tool, {}, ToolContext(user, lang), ledger)

    return run
