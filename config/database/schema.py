"""Bringing the database up to date, one process at a time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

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
        while holder.execute("SELECT pg_try_advisory_lock(%s)", [LOCK]).fetchone() != (True,):
            time.sleep(0.1)
        yield holder


def prepare(*, always: bool = False) -> None:
    """Migrate if anything is pending. Row policies follow the code, so `up` always migrates."""
    with exclusively() as holder:
        if always or _pending():
            _require_migrations()
            require_pgvector(holder)
            call_command("migrate", verbosity=0, skip_checks=True)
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


def _pending() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
