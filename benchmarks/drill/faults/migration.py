"""`kill -9`, again and again, while `up` migrates the data that release 0.1.0 wrote."""

import asyncio
import json
import os
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import httpx

from benchmarks.drill.fault import fault
from tests.servers import ROOT, eventually, free_port, serve

RELEASED = ROOT / "tests/released"
KEPT = [
    "SELECT id, question, reply FROM assistant_turn",
    "SELECT id, title, audience, enabled FROM knowledge_document",
    "SELECT id, content, audience, searchable, embedding IS NULL FROM ai_knowledge",
    "SELECT id, password, is_active, is_superuser FROM auth_user",
]
SCHEMA = [
    "SELECT app, name FROM django_migrations",
    "SELECT table_name, column_name, data_type, is_nullable FROM information_schema.columns "
    "WHERE table_schema = 'public'",
    "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
    "SELECT tgname FROM pg_trigger WHERE NOT tgisinternal",
    "SELECT policyname FROM pg_policies",
]
# Holds `up` still as it records a migration: with the changes uncommitted, or just after them.
TRAP = """
    CREATE FUNCTION trap() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF (SELECT count(DISTINCT (app, name)) FROM django_migrations) >= TG_ARGV[0]::int
            AND (pg_current_xact_id_if_assigned() IS NULL) = TG_ARGV[1]::bool
        THEN PERFORM pg_sleep(600); END IF;
        RETURN NULL;
    END $$
"""
SET = "CREATE TRIGGER trap BEFORE INSERT ON django_migrations EXECUTE FUNCTION trap({}, '{}')"
CAUGHT = "SELECT pid FROM pg_stat_activity WHERE datname = 'released' AND wait_event = 'PgSleep'"
KILLS = 4


@fault("`kill -9` while a second site upgrades from 0.1.0")
async def kill_9_in_migration(site, client, seconds):
    site.sql("CREATE DATABASE released")
    try:
        return await asyncio.to_thread(_upgrade, site)
    finally:
        site.sql("DROP DATABASE released WITH (FORCE)")


def _upgrade(site):
    with site.connect("released") as database, site.connect() as fresh:
        host = database.info.host
        [(programs,)] = site.sql("SELECT setting FROM pg_config WHERE name = 'BINDIR'")
        target = ["--host", host, "--username=parloir", "--dbname=released", "--no-owner", "-x"]
        subprocess.run(
            [Path(programs, "pg_restore"), *target, RELEASED / "site.backup"], check=True
        )
        env = site.env | {
            "DATABASE_URL": f"postgres://parloir@{quote(host, safe='')}/released",
            "PARLOIR_HOME": str(site.folder / "released"),
            "REDIS_URL": "",
        }
        before = _read(database, KEPT)
        first, last = (len(_read(each, SCHEMA[:1])[0]) for each in (database, fresh))
        database.execute(TRAP)
        for kill in range(KILLS):
            database.execute(SET.format(first + kill * (last - first) // KILLS, kill % 2 == 0))
            _kill_when_caught(site, env)
            database.execute("DROP TRIGGER trap ON django_migrations")
        with serve(env) as server:
            tokens = json.loads((RELEASED / "facts.json").read_text())["tokens"].values()
            assert _read(database, SCHEMA) == _read(fresh, SCHEMA), (
                "The schema is not a new site's."
            )
            for old, new in zip(before, _read(database, KEPT), strict=True):
                assert {*old} <= {*new}, f"Lost or changed: {({*old} - {*new}).pop()}"
            assert any(_answers(server, token) for token in tokens), "No token gets an answer."
    return f"Killed {KILLS} times in {last - first} migrations; the same rows, and the right schema"


def _kill_when_caught(site, env):
    command = [*site.command, "up", f"--port={free_port()}"]
    env = os.environ | env | {"DJANGO_SETTINGS_MODULE": "config.settings"}
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, env=env, stdout=log, stderr=log) as up,
    ):
        try:
            eventually(lambda: up.poll() is not None or site.sql(CAUGHT), 120)
            assert up.poll() is None, f"`up` fails: {Path(log.name).read_text().splitlines()[-1]}"
        finally:
            up.kill()
    site.sql(f"SELECT pg_terminate_backend(pid, 5000) FROM ({CAUGHT}) caught")


def _read(database, queries):
    return [sorted(database.execute(query)) for query in queries]


def _answers(server, token):
    question = {"json": {"message": "Hello"}, "headers": {"Authorization": f"Bearer {token}"}}
    return httpx.post(f"{server.url}/api/v1/ai/chat", **question, timeout=60).is_success
