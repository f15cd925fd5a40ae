"""The embedded PostgreSQL, and connections to it."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from django.contrib.auth.models import User
from django.db import connection

from config.database import health, postgres, schema


def test_embedded_database_lower_cases_cyrillic(db):
    with connection.cursor() as cursor:
        cursor.execute("SELECT lower('ӨГЛӨӨ')")
        assert cursor.fetchone() == ("өглөө",)


def test_connections_that_the_database_closed_are_replaced_unseen(db):
    connection.close()
    with schema.connect() as other:
        other.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE pid = ANY(%s)",
            [[idle.info.backend_pid for idle in connection.pool._pool]],
        )
    for _ in range(12):
        assert not User.objects.exists()
        connection.close()


@pytest.mark.parametrize(
    ("name", "path", "cause"),
    [("CACHE", "/dev/null/cache", "Cannot write to"), ("SOCKET", "/" + "é" * 54, "too long")],
)
def test_unusable_cache_folder_is_named(monkeypatch, name, path, cause):
    monkeypatch.setattr(postgres, name, Path(path))
    with pytest.raises(SystemExit, match=cause), postgres.running():
        pass


async def test_a_server_that_stopped_for_want_of_room_is_said_to_have(monkeypatch):
    monkeypatch.setitem(connection.settings_dict, "HOST", "/dev/null")
    assert await health.Check().fault() == health.ABSENT
    monkeypatch.setattr(postgres, "LOG_FILE_BYTES", 2**70)
    assert "disk is full" in await health.Check().fault()


QUERY_FROM_CACHE = """
import pathlib, sys, psycopg
from config import environment
environment.CACHE = pathlib.Path(sys.argv[1])  # root's cannot be moved otherwise
from config.database import postgres
with postgres.running():
    address = {"host": postgres.DATABASE["HOST"], "user": "parloir", "dbname": "postgres"}
    with psycopg.connect(**address) as database:
        database.execute("CREATE EXTENSION vector")
assert not postgres.listening()
"""


def test_cache_and_home_may_have_any_name():
    def link(source, target):
        with suppress(OSError):
            return os.link(source, target)
        return shutil.copy2(source, target)

    with tempfile.TemporaryDirectory() as folder:  # pytest's folders are closed to PostgreSQL
        Path(folder).chmod(0o755)
        odd = Path(folder, 'O\'Neil, "é" $HOME `id` \\ 100%;:#\n' + "long" * 20)
        programs = postgres.program("initdb").parent.parent
        shutil.copytree(programs, odd / programs.name, symlinks=True, copy_function=link)
        env = os.environ | {"PARLOIR_HOME": str(odd / "home")}
        subprocess.run([sys.executable, "-c", QUERY_FROM_CACHE, odd], env=env, check=True)


def test_tool_app_without_a_migration_is_told_what_to_run(db, settings):
    settings.MIGRATION_MODULES = {"hr": None}
    with pytest.raises(SystemExit, match="parloir makemigrations hr"):
        schema.prepare(always=True)
