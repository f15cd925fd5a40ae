"""Deleting a user to whom the tables of a turned-off app still point."""

from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection

from assistant.accounts.rights import DISABLED

FOREIGN_KEYS = """SELECT conrelid::regclass::text, quote_ident(attname), attnotnull
FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
JOIN pg_class ON pg_class.oid = conrelid
WHERE contype = 'f' AND confrelid = 'auth_user'::regclass AND relname <> ALL(%s)"""


def release(instance: User, **kwargs: Any) -> None:
    """Unlink their rows. Rows that must have a user get a closed, empty account with the same id.

    It runs after the user's row is deleted, and before the commit checks foreign keys.
    """
    known = [model._meta.db_table for model in apps.get_models(include_auto_created=True)]
    needed = False
    with connection.cursor() as cursor:
        cursor.execute(FOREIGN_KEYS, [known])
        for table, column, required in cursor.fetchall():
            if required:
                cursor.execute(f"SELECT 1 FROM {table} WHERE {column} = %s LIMIT 1", [instance.pk])
                needed |= bool(cursor.rowcount)
            else:
                unlink = f"UPDATE {table} SET {column} = NULL WHERE {column} = %s"
                cursor.execute(unlink, [instance.pk])
    if needed:
        name = f"deleted-{instance.pk}"
        User.objects.create(pk=instance.pk, username=name, password=DISABLED, is_active=False)
