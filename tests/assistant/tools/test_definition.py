"""From a typed function to a tool."""

from datetime import date
from typing import Annotated, Literal

import pytest
from django.core.exceptions import ImproperlyConfigured
from pydantic import Field

from assistant.tools import ToolContext, ToolError, registry, tool
from assistant.tools.definition import Tool


def find(
    ctx: ToolContext,
    schema: Annotated[str, Field(description="Where to look.")],
    since: date | None = None,
    order: Literal["new", "old"] = "new",
    limit: int = Field(10, le=50),
):
    """Find things."""


def test_the_declaration_comes_from_the_signature_and_docstring():
    assert vars(Tool(find).declaration) == {
        "name": "find",
        "description": "Find things.",
        "parameters": {
            "type": "object",
            "additionalProperties": False,
            "required": ["schema"],
            "properties": {
                "schema": {"type": "string", "description": "Where to look."},
                "since": {
                    "anyOf": [{"type": "string", "format": "date"}, {"type": "null"}],
                    "default": None,
                },
                "order": {"type": "string", "enum": ["new", "old"], "default": "new"},
                "limit": {"type": "integer", "default": 10, "maximum": 50},
            },
        },
    }


def test_a_sensitive_tool_tells_the_model_to_call_it_directly():
    assert "directly" in Tool(find, confirm="Search {schema}").declaration.description


def test_arguments_arrive_in_the_function_s_types():
    values = Tool(find).validate({"schema": "a", "since": "2030-01-31", "limit": 3.0})
    assert values == {"schema": "a", "since": date(2030, 1, 31), "order": "new", "limit": 3}


@pytest.mark.parametrize(
    ("args", "fault"),
    [
        ({}, "schema: Field required"),
        ({"schema": 3}, "schema: Input should be a valid string"),
        ({"schema": "a", "limit": 2.5}, "limit: Input should be a valid integer"),
        ({"schema": "a", "since": "2030-02-30"}, "since: Input should be a valid date"),
        ({"schema": "a", "ctx": {"user": 1}}, "ctx: Extra inputs are not permitted"),
        ({"schema": "a", "field_limit": 1}, "field_limit: Extra inputs are not permitted"),
        ({"schema": "a\0"}, "NUL"),
        ({"schema": "\ud800"}, "(?i)unicode"),
        (["a"], "expected an object"),
    ],
)
def test_bad_arguments_are_named(args, fault):
    with pytest.raises(ToolError, match=fault):
        Tool(find).validate(args)


def undocumented(ctx): ...


def untyped(ctx, order):
    """Doc."""


def no_context(order: int):
    """Doc."""


def opaque(ctx, order: Tool):
    """Doc."""


def search_knowledge(ctx):
    """Doc."""


def get_server_time(ctx):
    """Doc."""


@pytest.mark.parametrize(
    ("function", "options", "mistake"),
    [
        (undocumented, {}, "needs a docstring"),
        (untyped, {}, "`order` to be a named parameter with a type"),
        (no_context, {}, "ctx: ToolContext"),
        (opaque, {}, "types that JSON can carry"),
        (find, {"confirm": "Search {nothing}"}, "no parameter for {nothing}"),
        (find, {"confirm": True}, "a text or a function"),
        (find, {"timeout": 0}, "timeout"),
        (search_knowledge, {}, "Parloir has one of that name"),
        (get_server_time, {}, "assistant.tools.clock has one of that name"),
    ],
)
def test_a_badly_written_tool_stops_the_start(function, options, mistake):
    with pytest.raises(ImproperlyConfigured, match=mistake):
        tool(**options)(function)


def test_a_decorated_function_is_registered_and_stays_a_function():
    assert tool(find) is find
    assert registry.tools["find"].timeout == 5
