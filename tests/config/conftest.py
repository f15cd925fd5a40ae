"""A way to run the `parloir` command."""

import os
import subprocess
import sys

import pytest

from tests.servers import ROOT


@pytest.fixture(scope="session")
def parloir():
    """Run a command as a user would, with these settings."""

    def run(*args, **env):
        inherited = {name: value for name, value in os.environ.items() if "DJANGO_" not in name}
        command = [sys.executable, ROOT / "manage.py", *map(str, args)]
        return subprocess.run(command, env=inherited | env, capture_output=True, text=True)

    return run
