"""Policies through migrations, and under each kind of database user. All of it is rolled back."""

import pytest
from django.apps import apps
from django.contrib.auth.models import Group, User
from django.core import checks
from django.core.management.sql import emit_post_migrate_signal, emit_pre_migrate_signal
from django.db import DatabaseError, connection, migrations, models, transaction
from django.db.migrations.state import ProjectState
from django.db.migrations.writer import MigrationWriter

from assistant.contrib.hr import sample
from assistant.contrib.hr.models import Balance
from assistant.tools import RowPolicy, grants
from assistant.tools.security import writing


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def user(db):
    with transaction.atomic():
        sql("SET CONSTRAINTS ALL IMMEDIATE")
        sample.load()
        yield User.objects.get(username="e001")
        transaction.set_rollback(True)


@pytest.fixture
def migrate(user):
    state = ProjectState.from_apps(apps)

    def migrate(*operations):
        nonlocal state
        migration = migrations.Migration("next", "hr")
        migration.operations = operations
        emit_pre_migrate_signal(0, False, "default", plan=[(migration, False)])
        with connection.schema_editor() as editor:
            state = migration.apply(state, editor)
        state.clear_delayed_apps_cache()
        grants.after_migrating(apps=state.apps)
        return state.apps.get_model("hr.Note").objects

    return migrate


def notes(**policy):
    fields = [
        ("id", models.AutoField(primary_key=True)),
        ("text", models.TextField()),
        ("author", models.ForeignKey("auth.User", models.CASCADE, null=True)),
        ("teams", models.ManyToManyField("auth.Group")),
    ]
    constraints = [RowPolicy(name="notes", **policy)]
    return migrations.CreateModel("Note", fields, {"constraints": constraints})


def seen(rows, user):
    with writing(user, 5):
        return sorted(rows.values_list("text", flat=True))


def test_a_policy_may_follow_any_relation_to_the_user(migrate, user):
    rows = migrate(notes(owner=["author", "teams__user"]))
    user.groups.add(team := Group.objects.create(name="Readers"))
    rows.create(text="mine", author_id=user.pk)
    rows.create(text="ours").teams.add(team.pk)
    rows.create(text="theirs")
    assert seen(rows, user) == ["mine", "ours"]


def test_a_condition_narrows_a_policy_and_policies_add_up(migrate, user):
    own = migrations.AddConstraint("note", RowPolicy(name="own", owner="author", write=True))
    rows = migrate(notes(everyone=True, condition=models.Q(text__startswith="100%")), own)
    rows.create(text="100% open")
    rows.create(text="1000 closed")
    with writing(user, 5):
        rows.create(text="mine", author_id=user.pk)
        assert rows.update(author_id=user.pk) == 1
    assert seen(rows, user) == ["100% open", "mine"]


def test_a_column_in_a_policy_can_change_type_and_a_removed_policy_denies(migrate, user):
    migrate(notes(everyone=True, condition=models.Q(text="a"))).create(text="a")
    rows = migrate(migrations.AlterField("note", "text", models.CharField(max_length=9)))
    assert seen(rows, user) == ["a"]
    rows = migrate(migrations.RemoveConstraint("note", "notes"))
    with pytest.raises(DatabaseError, match="permission denied"):
        seen(rows, user)


def test_a_start_with_nothing_to_migrate_leaves_the_policies_alone(user):
    before = sql("SELECT oid FROM pg_policy ORDER BY 1")
    emit_pre_migrate_signal(0, False, "default", plan=[])
    grants.after_migrating()
    assert sql("SELECT oid FROM pg_policy ORDER BY 1") == before


def test_a_policy_is_written_into_migrations():
    policy = RowPolicy(name="p", owner="author", condition=models.Q(text="a"), write=True)
    source, imports = MigrationWriter.serialize(policy)
    exec("\n".join([*imports, f"copy = {source}"]), found := {})
    assert found["copy"] == policy


@pytest.mark.parametrize("path", ["employee", "employee__name", "nobody"])
def test_an_owner_that_is_not_a_user_is_a_check_error(path, monkeypatch):
    monkeypatch.setattr(Balance._meta, "constraints", [RowPolicy(name="p", owner=path)])
    assert [each.id for each in checks.run_checks(tags=["models"])] == ["tools.E001"]


def become_owner(rights):
    grants.apply({})
    sql(f"CREATE ROLE owner {rights}; GRANT ALL ON ALL TABLES IN SCHEMA public TO owner")
    for table in ("hr_employee", "hr_balance", "hr_leaverequest"):
        sql(f"ALTER TABLE {table} OWNER TO owner")
    sql("GRANT CREATE ON SCHEMA public TO owner; SET LOCAL SESSION AUTHORIZATION owner")


def assert_restricted(user):
    assert not checks.run_checks(tags=["database"], databases=["default"])
    with writing(user, 5):
        assert Balance.objects.count() == 1
    assert Balance.objects.count() == 5


def test_an_owner_with_createrole_makes_its_own_role(user):
    become_owner("CREATEROLE")
    emit_post_migrate_signal(0, False, "default")
    assert_restricted(user)


def test_without_createrole_tools_fail_until_the_check_s_sql_is_run(user):
    become_owner("")
    grants.after_migrating()
    with pytest.raises(DatabaseError, match="parloir_tools_owner"), writing(user, 5):
        pass
    [warning] = checks.run_checks(tags=["database"], databases=["default"])
    sql(f"SET LOCAL SESSION AUTHORIZATION DEFAULT; {warning.hint.partition(': ')[2]}")
    sql("SET LOCAL SESSION AUTHORIZATION owner")
    grants.after_migrating()
    assert_restricted(user)
