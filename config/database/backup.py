"""Backups, as PostgreSQL's own dumps. Roles and grants are rebuilt by `migrate` afterwards."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psycopg
from django.core.management import CommandError
from django.db import connection
from psycopg import sql
from psycopg.conninfo import make_conninfo

from config import postgres
from config.database import schema

# What a database holds when it has been migrated, and nobody has used it.
BOOKKEEPING = (
    "^(django_(migrations|content_type)|auth_(group|permission).*|procrastinate_.*"
    "|config_secretkey|knowledge_version)$"
)
# Everything in the schema but extensions, which only a superuser could bring back.
EMPTY_THE_SCHEMA = """
SET client_min_messages = warning;
DO $$ DECLARE statement text; BEGIN
  FOREACH statement IN ARRAY ARRAY(
    SELECT format('DROP %s IF EXISTS %s CASCADE', object.type, object.identity)
    FROM pg_depend own, pg_identify_object(classid, objid, 0) object
    WHERE refclassid = 'pg_namespace'::regclass AND refobjid = current_schema()::regnamespace
      AND deptype = 'n' AND object.type <> 'extension' AND NOT EXISTS (
        SELECT FROM pg_depend WHERE (classid, objid, deptype) = (own.classid, own.objid, 'e'))
    ORDER BY object.type <> 'table'  -- a table takes its own sequences with it
  ) LOOP EXECUTE statement; END LOOP;
END $$;
"""


def save(path: Path) -> None:
    """Write a consistent copy, even while the site runs. A failure spares an older file."""
    with schema.connect() as database:
        if "auth_user" not in _tables(database):
            raise CommandError("This database is empty. Check PARLOIR_HOME or DATABASE_URL.")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        _run("pg_dump", *_target(), "--format=custom", f"--file={draft}")
        draft.replace(path)


def restore(path: Path, *, overwrite: bool) -> None:
    """Replace everything in one transaction: if it fails, nothing has changed."""
    if b" config_secretkey " not in _run("pg_restore", "--list", str(path.absolute())):
        raise CommandError(f"{path} is not a backup of Parloir.")
    with schema.exclusively() as database, tempfile.TemporaryDirectory() as folder:
        if not overwrite and any(_holds_data(database)):
            raise CommandError("This database already holds data. Add --overwrite to replace it.")
        if _has_other_users(database):
            raise CommandError("Parloir is running on this database. Stop it, then restore.")
        schema.require_pgvector(database)
        script = Path(folder, "restore.sql")
        _write_script(path, script)
        options = ["--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"]
        _run("psql", *_target(), *options, f"--command={EMPTY_THE_SCHEMA}", f"--file={script}")
    schema.prepare(always=True)


def _write_script(path: Path, script: Path) -> None:
    options = ["--no-owner", "--no-acl", "--no-comments", f"--file={script}"]
    _run("pg_restore", *options, str(path.absolute()))
    with script.open("r+b") as file:
        # Servers before PostgreSQL 17 do not know this setting: comment it out.
        head = file.read(4096).replace(b"SET transaction_timeout", b"--  transaction_timeout")
        file.seek(0)
        file.write(head)


def _tables(database: psycopg.Connection) -> list[str]:
    query = (
        "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename !~ %s"
    )
    return [name for (name,) in database.execute(query, [BOOKKEEPING])]


def _holds_data(database: psycopg.Connection) -> Iterator[bool]:
    for table in _tables(database):
        written = sql.SQL("text <> ''" if table == "ai_prompts" else "true")  # it starts with rows
        query = sql.SQL("SELECT FROM {} WHERE {} LIMIT 1").format(sql.Identifier(table), written)
        yield database.execute(query).rowcount > 0


def _has_other_users(database: psycopg.Connection) -> bool:
    others = database.execute(
        "SELECT FROM pg_stat_activity WHERE datname = current_database() "
        "AND application_name = 'parloir' AND pid <> pg_backend_pid()"
    )
    return others.rowcount > 0


def _target() -> list[str]:
    params = connection.get_connection_params()
    plain = {name: str(value) for name, value in params.items() if isinstance(value, str | int)}
    plain.pop("password", None)  # a command line is public
    return ["--no-password", f"--dbname={make_conninfo(**plain)}"]


def _run(name: str, *args: str) -> bytes:
    password = connection.get_connection_params().get("password")
    result = subprocess.run(
        [postgres.program(name), *args],
        env=os.environ | ({"PGPASSWORD": password} if password else {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if result.returncode:
        raise CommandError(f"Nothing was changed.\n{result.stderr.decode(errors='replace')}")
    return result.stdout
