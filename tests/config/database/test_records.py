"""A migration and its record commit together."""

import pytest
from django.apps import apps
from django.db import connection, migrations, models
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState
from django.db.models.signals import pre_migrate

from config.database import records


class Indexed(migrations.Migration):
    fields = [("id", models.AutoField(primary_key=True)), ("n", models.IntegerField(db_index=True))]
    operations = [migrations.CreateModel("Thing", fields)]


@pytest.fixture
def migration(db):
    migration = Indexed("0001_thing", "trial")
    pre_migrate.send(apps.get_app_config("config"), plan=[(migration, False)])
    yield migration
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE trial_thing; DELETE FROM django_migrations WHERE app = 'trial'")


def test_a_migration_that_is_killed_after_its_commit_is_already_recorded(migration):
    def kill_outside_a_transaction(execute, sql, *args):
        if sql.startswith("INSERT") and not connection.in_atomic_block:
            raise SystemExit
        return execute(sql, *args)

    executor = MigrationExecutor(connection)
    recorded = executor.recorder.migration_qs.filter(app="trial", name="0001_thing")
    with connection.execute_wrapper(kill_outside_a_transaction), pytest.raises(SystemExit):
        executor.apply_migration(ProjectState(), migration)
    assert recorded.count() == 1

    executor.record_migration(migration)  # as when it is not killed
    records.after_migrating("default", [migration])
    assert recorded.count() == 1
