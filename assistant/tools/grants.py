"""Keep the restricted role, its grants and the row policies in step with the migrations."""

from collections.abc import Sequence
from typing import Any

from django.apps import apps as installed_apps
from django.apps.registry import Apps
from django.core import checks
from django.db import DatabaseError, connection, transaction

from assistant.tools import policy
from assistant.tools.policy_sql import PREFIX, statements
from assistant.tools.security import ROLE

OURS = f"schemaname = current_schema() AND starts_with(%s, '{PREFIX}')"
POLICIES = f"SELECT policyname, quote_ident(tablename) FROM pg_policies WHERE {OURS % 'policyname'}"
VIEWS = f"SELECT viewname FROM pg_views WHERE {OURS % 'viewname'}"
GRANTED = f"""SELECT DISTINCT c.oid::regclass::text FROM pg_class c, aclexplode(c.relacl) a
WHERE pg_get_userbyid(a.grantee) = {ROLE}
AND c.relnamespace = quote_ident(current_schema())::regnamespace"""


def before_migrating(plan: Sequence[object] = (), **kwargs: Any) -> None:
    """PostgreSQL cannot alter a column that a policy uses. Tools are shut out in the meantime."""
    if plan:
        apply({})


def after_migrating(apps: Apps = installed_apps, **kwargs: Any) -> None:
    apply(policy.declared(apps))


def check_role(databases: Sequence[str] | None = None, **kwargs: Any) -> list[checks.CheckMessage]:
    if not databases:
        return []
    with transaction.atomic():
        ready = _make_role()
        transaction.set_rollback(True)
    if ready:
        return []
    return [
        checks.Warning(
            "The database user cannot create or take the role that tools run under, "
            "so every tool call will fail.",
            hint=f"Run this as a database superuser, then migrate: {' '.join(_role_sql())}",
            id="tools.W001",
        )
    ]


@transaction.atomic
def apply(declared: policy.Policies) -> None:
    _run("SELECT pg_advisory_xact_lock(hashtext('parloir row policies'))")
    _replace_policies(declared)
    if not _make_role():
        return
    [(role, schema)] = _run(f"SELECT quote_ident({ROLE}), quote_ident(current_schema())")
    for (relation,) in _run(GRANTED):
        _run(f"REVOKE ALL ON {relation} FROM {role}")
    _run(f"GRANT USAGE ON SCHEMA {schema} TO {role}")
    for (view,) in _run(VIEWS):
        _run(f"GRANT SELECT ON {view} TO {role}")
    for model, policies in declared.items():
        table = connection.ops.quote_name(model._meta.db_table)
        _run(f"GRANT SELECT ON {table} TO {role}")
        if any(each.write for each in policies):
            _run(f"GRANT INSERT, UPDATE, DELETE ON {table} TO {role}")
            with connection.cursor() as cursor:
                sequences = connection.introspection.get_sequences(cursor, model._meta.db_table)
            for sequence in sequences:
                _run(f"GRANT USAGE ON {connection.ops.quote_name(sequence['name'])} TO {role}")


def _replace_policies(declared: policy.Policies) -> None:
    """Touch only what differs: this runs at every start, and a change locks the table."""
    present = dict(_run(POLICIES))
    wanted = {
        name: (connection.ops.quote_name(model._meta.db_table), script)
        for model, policies in declared.items()
        for name, script in statements(model, policies).items()
    }
    for name in present.keys() - wanted.keys():
        _run(f"DROP POLICY {name} ON {present[name]}")
        if not _run("SELECT FROM pg_policy WHERE polrelid = %s::regclass", [present[name]]):
            _run(f"ALTER TABLE {present[name]} DISABLE ROW LEVEL SECURITY")
    for (view,) in _run(VIEWS):
        if view.rpartition("_")[0] not in present.keys() & wanted.keys():
            _run(f"DROP VIEW {view}")
    for name in wanted.keys() - present.keys():
        table, script = wanted[name]
        _run(f"{script}; ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")


def _make_role() -> bool:
    """Whether this database user can take the role, after making it if need be."""
    if _can_take_role():
        return True
    for statement in _role_sql():
        _attempt(statement)
    return _can_take_role()


def _can_take_role() -> bool:
    taken = _attempt(f"SELECT set_config('role', {ROLE}, true)")
    _run("SET LOCAL ROLE NONE")
    return taken


def _role_sql() -> list[str]:
    [(role, user, exists)] = _run(
        f"SELECT quote_ident({ROLE}), quote_ident(session_user), "
        f"EXISTS (SELECT FROM pg_roles WHERE rolname = {ROLE})"
    )
    create = [] if exists else [f"CREATE ROLE {role} NOLOGIN;"]
    return [*create, f"GRANT {role} TO {user};"]


def _attempt(sql: str) -> bool:
    try:
        with transaction.atomic():
            _run(sql)
    except DatabaseError:
        return False
    return True


def _run(sql: str, params: list[str] | None = None) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall() if cursor.description is not None else []
