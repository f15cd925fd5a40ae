"""JSON to and from the wire, and text made fit to store."""

import json
import math
import re
from itertools import chain
from typing import Any

import orjson

from .errors import Transient
from .messages import Json

DEEPEST = 100  # Levels of nesting. Much that reads a value later is recursive.
_SURROGATE = re.compile("[\ud800-\udfff]")


def encode(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:  # A lone surrogate, a huge integer, a Decimal...
        text = json.dumps(clean(value), ensure_ascii=False, separators=(",", ":"), default=str)
        return text.encode(errors="replace")


def decode(data: bytes) -> list[Json]:
    """The objects in a JSON document: it is one, or an array of them."""
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:  # orjson also refuses lone surrogates, which a model can write.
        try:
            value = json.loads(data.decode(errors="replace"))
        except (ValueError, RecursionError):
            value = None
    if data.count(b"[") + data.count(b"{") > DEEPEST and _is_too_deep(value):
        value = None
    if isinstance(value, dict):
        return [value]
    if value and isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return value
    raise Transient("The model's response is not the JSON expected.")


def clean(value: Any) -> Any:
    """The same value without what PostgreSQL refuses: NUL, lone surrogates, infinite numbers."""
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value).replace("\0", "")
    if isinstance(value, dict):
        return {clean(key): clean(item) for key, item in value.items()}
    if isinstance(value, list):
        return [clean(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        holders = (each for each in level if type(each) in (dict, list))
        level = [*chain.from_iterable(x.values() if type(x) is dict else x for x in holders)]
    return bool(level)
