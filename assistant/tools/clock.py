"""The built-in tool that tells the time."""

from django.utils import timezone

from assistant.tools.definition import ToolContext
from assistant.tools.registry import tool


@tool
def get_server_time(ctx: ToolContext) -> dict[str, str]:
    """Give the current date and time in the organisation's time zone."""
    now = timezone.localtime(timezone=timezone.get_default_timezone())
    return {
        "datetime": now.isoformat(timespec="seconds"),
        "weekday": f"{now:%A}",
        "time_zone": timezone.get_default_timezone_name(),
    }
