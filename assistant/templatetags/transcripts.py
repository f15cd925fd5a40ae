"""Filters for admin's pages."""

import json
from typing import Any

from django import template

from assistant.models import ToolCall

register = template.Library()


@register.filter
def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


@register.filter
def outcome(value: str) -> str:
    return str(ToolCall.Outcome(value).label)
