"""Bringing the database up to date, one process at a time."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

import psycopg
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from config.environment import kept_secret_key, text
from config.models import SecretKey

LOCK = 0x7061726C6F6972  # "parloir"
UPGRADING = (
    "Upgrading the database, which can take minutes on a large site. Migrations to apply: {}."
)


def connect() -> psycopg.Connection:
    """A connection outside the pool, which would hide why connecting fails."""
    try:
        return psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.Error as error:
        raise SystemExit(f"Cannot connect to the database (DATABASE_URL): {error}") from None


@contextmanager
def exclusively() -> Iterator[psycopg.Connection]:
    """Keep other replicas and commands out of this block."""
    with connect() as holder:
        # Polled, because a waiting statement would block CREATE INDEX CONCURRENTLY for ever.
        for attempt in count():
            if holder.execute("SELECT pg_try_advisory_lock(%s)", [LOCK]).fetchone() == (True,):
                break
            if attempt == 30:
                print("Waiting for another process to migrate or restore…", file=sys.stderr)
            time.sleep(0.1)
        yield holder


def prepare(*, always: bool = False) -> None:
    """Migrate if anything is pending. Row policies follow the code, so `up` always migrates."""
    with exclusively() as holder:
        applied, pending = _migrations()
        if always or pending:
            _require_migrations()
            require_pgvector(holder)
            # On standard error, since a script may be reading the command's output.
            if upgrading := bool(applied and pending):
                print(UPGRADING.format(pending), file=sys.stderr)
            call_command("migrate", verbosity=int(upgrading), stdout=sys.stderr, skip_checks=True)
        if not text("PARLOIR_SECRET_KEY"):
            key, _ = SecretKey.objects.get_or_create(pk=1, defaults={"value": settings.SECRET_KEY})
            if key.value != settings.SECRET_KEY:
                settings.SECRET_KEY = kept_secret_key(key.value)
    connection.close()


def require_pgvector(database: psycopg.Connection) -> None:
    try:
        database.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.Error as error:
        raise SystemExit(
            f"The database needs pgvector: have a superuser run CREATE EXTENSION vector.\n{error}"
        ) from None
    hidden = database.execute(
        "SELECT quote_ident(current_user), quote_ident(current_schema()), "
        "extnamespace::regnamespace::text FROM pg_extension "
        "WHERE extname = 'vector' AND to_regtype('vector') IS NULL"
    )
    for user, ours, its in hidden:
        raise SystemExit(
            f"pgvector is in the schema {its}, which {user} does not search. Have a superuser run:"
            f"\nGRANT USAGE ON SCHEMA {its} TO {user};"
            f"\nALTER ROLE {user} SET search_path = {ours}, {its};"
        )


def _require_migrations() -> None:
    written = {label for label, _ in MigrationLoader(None).disk_migrations}
    for app in apps.get_app_configs():
        if app.label not in written and any(model._meta.managed for model in app.get_models()):
            raise SystemExit(
                f"{app.name} has models and no migration: run `parloir makemigrations {app.label}`."
            )


def _migrations() -> tuple[int, int]:
    """How many are applied, and how many are pending."""
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return len(executor.loader.applied_migrations), len(plan)
