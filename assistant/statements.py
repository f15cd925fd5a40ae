"""Several SQL statements in one round trip, for the two visits that every question makes."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from django.db import connections
from django.db.models import Field, Model, QuerySet


class Statement(NamedTuple):
    sql: str
    params: Sequence[Any] = ()


def execute(*statements: Statement) -> list[list[Any]]:
    """The rows that each one returns. PostgreSQL makes one transaction of them."""
    sql = ";".join(statement.sql for statement in statements)
    with connections["default"].cursor() as cursor:
        cursor.execute(sql, [param for statement in statements for param in statement.params])
        return [each.fetchall() if each.rownumber is not None else [] for each in cursor.results()]


def selection(rows: QuerySet[Any, Any]) -> Statement:
    return Statement(*rows.query.sql_with_params())


def storing(row: Model) -> Statement:
    """What `row.save()` would do, returning its primary key."""
    sql, fields = _upsert(type(row), keyed=row.pk is not None)
    database = connections["default"]
    return Statement(sql, [f.get_db_prep_save(getattr(row, f.attname), database) for f in fields])


@cache
def _upsert(model: type[Model], *, keyed: bool) -> tuple[str, list[Field]]:
    meta = model._meta
    fields = [f for f in meta.concrete_fields if not f.generated and (keyed or not f.primary_key)]
    columns = [f'"{field.column}"' for field in fields]
    sql = f"INSERT INTO {meta.db_table} ({', '.join(columns)})"
    sql += f" VALUES ({', '.join(['%s'] * len(columns))})"
    if keyed:
        changes = ", ".join(f"{column} = excluded.{column}" for column in columns)
        sql += f" ON CONFLICT ({meta.pk.column}) DO UPDATE SET {changes}"
    return f"{sql} RETURNING {meta.pk.column}", fields
