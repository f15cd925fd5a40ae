from pathlib import Path

import pytest
from django.contrib.auth.models import User
from django.db import connection

from config import postgres
from config.database import schema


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


def test_tool_app_without_a_migration_is_told_what_to_run(db, settings):
    settings.MIGRATION_MODULES = {"hr": None}
    with pytest.raises(SystemExit, match="parloir makemigrations hr"):
        schema.prepare(always=True)
