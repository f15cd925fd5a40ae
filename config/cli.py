"""The `parloir` entry point: Django's commands, with the database ready when they need it."""

import os
import signal
import sys
from contextlib import ExitStack

import django
from django.conf import settings
from django.core.management import execute_from_command_line, get_commands

from config import postgres
from config.environment import text

NO_DATABASE = {
    "check",
    "compilemessages",
    "diffsettings",
    "makemessages",
    "spectacular",
    "startapp",
}
# These see the schema as it is, or migrate it themselves.
AS_IS = {"backup", "dbshell", "makemigrations", "migrate", "restore", "showmigrations", "up"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    configured = text("PARLOIR_MODE") or text("GEMINI_API_KEY") or text("GEMINI_VERTEX_PROJECT")
    if command == "up" and not configured:
        os.environ["PARLOIR_MODE"] = "search"
    _set_up_django()
    wants_help = {"-h", "--help"} & set(sys.argv)
    with ExitStack() as stack:
        if command in get_commands().keys() - NO_DATABASE and not wants_help:
            signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
            if not text("DATABASE_URL"):
                stack.enter_context(postgres.running())
            if command not in AS_IS:
                from config.database import schema  # it needs the models

                schema.prepare()
        try:
            execute_from_command_line(["parloir", *sys.argv[1:]])
        except KeyboardInterrupt:
            sys.exit(130)


def _set_up_django() -> None:
    sys.path.append(os.curdir)  # a tool app may be a folder beside .env
    try:
        django.setup()
    except ModuleNotFoundError as error:
        if any(f"{app}.".startswith(f"{error.name}.") for app in settings.PARLOIR_TOOL_APPS):
            sys.exit(f"PARLOIR_TOOL_APPS names an app that cannot be imported: {error}.")
        raise
