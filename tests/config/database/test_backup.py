"""Backups that move between databases which keep pgvector in different schemas."""

import psycopg
import pytest
from django.db import connection

from config.database import schema
from knowledge.models import Fragment

TEXT = "A column of type public.halfvec, or extensions.halfvec."
HOSTED = """
CREATE SCHEMA extensions;
CREATE EXTENSION vector SCHEMA extensions;
CREATE SCHEMA hosting;
CREATE TABLE hosting.plans AS SELECT 'free' AS name;
"""


@pytest.fixture
def new_database(db, server_env):
    made = []

    def create(name, setup="", search_path="public, extensions"):
        server.execute(f"CREATE DATABASE {name}")
        server.execute(f"ALTER DATABASE {name} SET search_path = {search_path}")
        params = connection.get_connection_params() | {"dbname": name}
        made.append(database := psycopg.connect(**params | {"application_name": "test"}))
        database.autocommit = True
        database.execute(setup)
        return database, f"{server_env['DATABASE_URL'].rpartition('/')[0]}/{name}"

    with schema.connect() as server:
        yield create
        for database in made:
            name = database.info.dbname
            database.close()
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_a_backup_moves_to_a_hosted_database_and_back(new_database, server_env, parloir, tmp_path):
    def run(url, *args):
        result = parloir(*args, DATABASE_URL=url, PARLOIR_HOME=str(tmp_path))
        assert result.returncode == 0, result.stderr
        return result.stdout

    Fragment.objects.create(content=TEXT, embedding=[1.0] * 768)
    (hosted, there), (plain, back) = new_database("hosted", HOSTED), new_database("plain")
    dump = tmp_path / "site.dump"
    run(server_env["DATABASE_URL"], "backup", dump)
    run(there, "restore", dump)
    run(there, "backup", dump)
    hosted.execute("UPDATE hosting.plans SET name = 'paid'")
    assert "hosting is not Parloir's" in run(there, "restore", dump, "--overwrite")
    run(back, "restore", dump)
    for database, plan in [(hosted, "paid"), (plain, "free")]:
        query = "SELECT content, vector_dims(embedding), name FROM ai_knowledge, hosting.plans"
        assert database.execute(query).fetchall() == [(TEXT, 768, plan)]


def test_pgvector_outside_the_search_path_is_named_with_its_cure(new_database):
    database, _url = new_database("hidden", HOSTED, search_path="public")
    with pytest.raises(SystemExit, match="SET search_path = public, extensions"):
        schema.require_pgvector(database)
