import pytest

from assistant.contrib.hr import sample
from assistant.tools import registry, runner
from assistant.tools.definition import Tool
from tests.company import context


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "tools", dict(registry.tools))
    monkeypatch.setattr(registry, "hooks", list(registry.hooks))


@pytest.fixture
def run(db):
    """Run a function as a tool, for one of the fictional employees."""
    sample.load()

    def run(function, user="e001", *, write=False, timeout=5, lang="en", ledger=None):
        function.__name__, function.__doc__ = function.__name__.strip("<>"), "A tool under test."
        tool = Tool(function, confirm="Go on?" if write else None, timeout=timeout)
        return runner.run(tool, {}, context(user, lang), ledger)

    return run
