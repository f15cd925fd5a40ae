"""Turn what a tool returns into JSON that Gemini, PostgreSQL and a browser all accept."""

import dataclasses
import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any

from django.db.models import FileField, Model, QuerySet
from django.utils.functional import Promise
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

MAX_CHARACTERS = 100_000
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class TooLarge(Exception):
    """The value would take more than MAX_CHARACTERS."""


def clean(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def jsonable(value: object) -> Any:
    """Evaluate and convert `value`, stopping as soon as it is too large."""
    size = 0

    def convert(item: Any) -> Any:
        nonlocal size
        size += 4 + (len(item) if isinstance(item, str) else 0)
        if size > MAX_CHARACTERS:
            raise TooLarge
        match item:
            case Enum():
                return convert(item.value)
            case str():
                return clean(item)
            case None:
                return None
            case int():
                return item if item.bit_length() < 64 else convert(str(item))
            case float():
                return item if math.isfinite(item) else None
            case Decimal():
                return str(item) if item.is_finite() else None
            case Promise():
                return convert(str(item))
            case Mapping():
                return {str(convert(key)): convert(each) for key, each in item.items()}
            case Model():
                return convert(_columns(item))
            case BaseModel():
                return convert(item.model_dump())
            case QuerySet():
                return [convert(row) for row in item[: MAX_CHARACTERS // 4]]
            case Iterable() if not isinstance(item, bytes):
                return [convert(each) for each in item]
            case _ if dataclasses.is_dataclass(item):
                return convert({f.name: getattr(item, f.name) for f in dataclasses.fields(item)})
            case _:
                return convert(to_jsonable_python(item))

    return convert(value)


def _columns(row: Model) -> dict[str, object]:
    # `ctx.user` is in every tool's hands, and its hash must not leave with it.
    left_out = row.get_deferred_fields() | {"password"}
    return {
        field.attname: (
            field.value_to_string(row)
            if isinstance(field, FileField)
            else field.value_from_object(row)
        )
        for field in row._meta.concrete_fields
        if field.attname not in left_out
    }
