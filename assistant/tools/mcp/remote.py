"""A tool on an MCP server, as a user is offered it."""

import json
from typing import TYPE_CHECKING, Any

from django.db.models import Q
from django.utils.translation import gettext as _

from assistant.database import visit
from assistant.llm import Declaration
from assistant.models import McpTool
from assistant.tools.definition import CALL_DIRECTLY, ToolContext, ToolError, arguments
from assistant.tools.mcp import catalogue, definitions, extra
from assistant.tools.mcp.errors import Changed, Unreachable
from assistant.tools.mcp.text import spelled, visible
from assistant.tools.results import clean

if TYPE_CHECKING:
    from django.contrib.auth.models import User

MAX_ARGUMENTS = 20_000  # characters, all of which a card shows


class RemoteTool:
    def __init__(self, row: McpTool, definition: definitions.Definition) -> None:
        self.row, self.definition = row, definition
        self.name, self.sensitive, self.since = row.name, row.needs_card, row.enabled_at
        about = clean(definition.description) or row.remote_name
        about = f"{about}\n{CALL_DIRECTLY}" if self.sensitive else about
        self.declaration = Declaration(self.name, about, definition.parameters)

    def validate(self, args: object) -> dict[str, Any]:
        values = arguments(args)
        try:
            size = len(json.dumps(values, ensure_ascii=False, allow_nan=False))
        except ValueError:
            raise ToolError("Invalid arguments: a number is not finite.") from None
        if size > MAX_ARGUMENTS:
            raise ToolError(f"Invalid arguments: they are over {MAX_ARGUMENTS} characters.")
        self.definition.check(values)
        return values

    def card(self, values: dict[str, Any]) -> str:
        """Every argument in full, and none of the server's own description."""
        names = {"tool": visible(self.row.remote_name), "server": self.row.server.name}
        lines = [
            f"{name if name.isascii() and name.isidentifier() else spelled(name)}: {spelled(value)}"
            for name, value in values.items()
        ]
        return "\n".join([_("Run %(tool)s on %(server)s") % names, *lines])

    async def call(self, values: dict[str, Any], ctx: ToolContext) -> dict[str, Any]:
        """What it learns of the server on the way is recorded at once."""
        await extra.load()
        from assistant.tools.mcp import client

        server = self.row.server
        try:
            result = await client.call(self.row, values, ctx)
        except Changed as change:
            await visit(catalogue.store, server, change.listing)
            raise
        except Unreachable as error:
            await visit(catalogue.mark, server, str(error))
            raise Unreachable("The tool's server is not available. Nothing was done.") from None
        if server.error:
            await visit(catalogue.mark, server, "")
        return result


def offered(user: "User", assistant: int) -> list[RemoteTool]:
    """From the stored definitions: no server is asked."""
    if not extra.installed():
        return []
    theirs = McpTool.groups.through.objects.filter(group__user=user).values("mcptool")
    rows = McpTool.objects.filter(
        Q(all_staff=True) | Q(pk__in=theirs), enabled=True, listed=True, assistants=assistant
    )
    rows = rows.select_related("server").defer("definition")
    read = [(row, definitions.read(row.reviewed)) for row in rows]
    return [RemoteTool(row, definition) for row, definition in read if definition]
