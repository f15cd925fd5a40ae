"""Compile a row policy into the SQL that creates it."""

from hashlib import sha256
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Model
from django.db.models.expressions import RawSQL
from django.db.models.sql import Query

from assistant.tools.policy import RowPolicy
from assistant.tools.security import ROLE_PREFIX, USER_SETTING

PREFIX = "parloir_rows_"
NAME = "@name@"


def statements(model: type[Model], policies: list[RowPolicy]) -> dict[str, str]:
    """SQL by policy name. A name is a digest of its SQL, so an unchanged policy is left alone."""
    table = connection.ops.quote_name(model._meta.db_table)
    create = f"CREATE POLICY {NAME} ON {table}"
    # No policy names the role, so a dump restores on a server that does not have it yet.
    scripts = [f"{create} USING (NOT starts_with(current_user, '{ROLE_PREFIX}'))"]
    scripts += [_script(model, policy, create) for policy in policies]
    named = {PREFIX + sha256(script.encode()).hexdigest()[:16]: script for script in scripts}
    return {name: script.replace(NAME, name) for name, script in named.items()}


def _script(model: Any, policy: RowPolicy, create: str) -> str:
    users = model._meta.apps.get_model(settings.AUTH_USER_MODEL)
    key_type = users._meta.pk.cast_db_type(connection)
    user = f"nullif(current_setting('{USER_SETTING}', true), '')::{key_type}"
    views, tests = [], []
    for number, path in enumerate(policy.owner):
        first, _, rest = path.partition("__")
        field = model._meta.get_field(first)
        if field.concrete and not field.many_to_many:
            # Testing the row's own column works for a row that is being inserted, too.
            source, key = field.related_model, field.target_field
        else:
            source, key, field, rest = model, model._meta.pk, model._meta.pk, path
        lookup = f"{rest}__pk" if rest else "pk"
        keys = source._base_manager.filter(**{lookup: RawSQL(user, [])}).order_by()
        # A view reads with its owner's rights, so a path may cross tables that tools cannot see.
        view = f"{NAME}_{number}"
        views.append(
            f"CREATE VIEW {view} AS {_inline(*keys.values(key.attname).query.sql_with_params())};"
        )
        tests.append(f"{connection.ops.quote_name(field.column)} IN (TABLE {view})")
    rule = " OR ".join(tests) or "true"
    if policy.condition:
        query = Query(model, alias_cols=False)
        where = query.build_where(policy.condition)
        condition = _inline(*where.as_sql(query.get_compiler(connection=connection), connection))
        rule = f"({rule}) AND ({condition})"
    return f"{''.join(views)}{create} FOR {'ALL' if policy.write else 'SELECT'} USING ({rule})"


def _inline(sql: str, params: Any) -> str:
    return connection.ops.compose_sql(sql, params)  # type: ignore[attr-defined]
