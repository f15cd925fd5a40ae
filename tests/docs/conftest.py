"""A reader's folder, with the `parloir` command and a database of its own."""

import os
import shlex
import subprocess
import sys

import psycopg
import pytest

from config.database import postgres
from tests.servers import ROOT
from tests.standin import StandIn


class Reader:
    def __init__(self, folder, standin):
        self.folder, self.standin = folder, standin
        self.command = folder / ".venv/bin/parloir"
        self.env = {"DATABASE_URL": self.database_url("site"), "GEMINI_BASE_URL": standin.url}
        self.env["PYTHONPATH"] = f"{folder}:{ROOT}"  # the checkout may hold a `shop` of its own
        # The tests blank the developer's own settings, and a blank one would hide the reader's.
        blank = " ".join(name for name, value in os.environ.items() if not value)
        hide = f'for name in {blank}; do [ -n "${{!name}}" ] || unset $name; done'
        here = shlex.quote(str(folder))
        manage = shlex.join([sys.executable, "-P", str(ROOT / "manage.py")])
        self.add(self.command, f'#!/bin/bash\n{hide}\ncd {here}\nexec {manage} "$@"\n')
        self.command.chmod(0o755)
        self.add(".venv/bin/activate", f"PATH={here}/.venv/bin:$PATH\n")

    def add(self, name, text):
        """Append to a file, as someone pasting from the page would."""
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.folder / name).open("a") as file:
            file.write(text)

    def run(self, script, **env):
        inherited = {name: value for name, value in os.environ.items() if "DJANGO_" not in name}
        result = subprocess.run(
            ["bash", "-ec", f". .venv/bin/activate\n{script}"],
            cwd=self.folder,
            env=inherited | self.env | env,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def database_url(self, name, user="site"):
        return f"postgres://{user}@/{postgres.SOCKETS}/{name}"

    def sql(self, statement, database="site", user="site"):
        with psycopg.connect(
            host=postgres.SOCKETS, port=5432, dbname=database, user=user, autocommit=True
        ) as connection:
            cursor = connection.execute(statement)
            return cursor.description and cursor.fetchall()


@pytest.fixture(scope="module")
def reader(tmp_path_factory, django_db_modify_db_settings):
    standin = StandIn(key="your-key")
    standin.start()
    reader = Reader(tmp_path_factory.mktemp("a reader"), standin)
    reader.env["PARLOIR_HOME"] = str(reader.folder / "home")
    for statement in ["ROLE site LOGIN", "DATABASE site OWNER site", "DATABASE moved"]:
        reader.sql(f"CREATE {statement}", "postgres", "parloir")
    yield reader
    standin.stop()
    assert not standin.refused
