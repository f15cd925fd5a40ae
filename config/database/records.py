"""Records each migration in its own transaction, so that no crash can come between the two.

Django records one that makes an index or a foreign key only after its commit. Killed in between,
it would apply that migration again at every start, and fail.
"""

from collections.abc import Sequence
from typing import Any

from django.db import connections, migrations

RECORD = "INSERT INTO django_migrations (app, name, applied) VALUES (%s, %s, now())"
REPEATS = """DELETE FROM django_migrations a USING django_migrations b
WHERE (a.app, a.name) = (b.app, b.name) AND a.id < b.id"""


def before_migrating(plan: Sequence[tuple[migrations.Migration, bool]] = (), **kwargs: Any) -> None:
    for migration, backwards in plan:
        if migration.atomic and not backwards:
            names = migration.replaces or [(migration.app_label, migration.name)]
            record = migrations.RunSQL([(RECORD, name) for name in names])
            migration.operations = [*migration.operations, record]


def after_migrating(using: str, plan: Sequence[object] = (), **kwargs: Any) -> None:
    """Django has recorded them too."""
    if plan:
        with connections[using].cursor() as cursor:
            cursor.execute(REPEATS)
