"""The `parloir` entry point: Django's commands, with the database ready when they need it."""

import os
import signal
import sys
from contextlib import ExitStack

import django
from django.conf import settings
from django.core.management import execute_from_command_line, get_commands, load_command_class

from config import __version__
from config.database import postgres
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
# With no model set up, these use keywords alone. Others, such as `doctor`, ask for a key.
KEYLESS = {"knowledge_import", "knowledge_sync", "up"}
HELP = {"-h", "--help"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    command = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if command in {"--version", "version"}:
        print(__version__)
        return
    configured = text("PARLOIR_MODE") or text("GEMINI_API_KEY") or text("GEMINI_VERTEX_PROJECT")
    if command in KEYLESS and not configured:
        os.environ["PARLOIR_MODE"] = "search"
    _set_up_django()
    if command in HELP:
        _introduce()
        return
    wants_help = HELP & set(sys.argv)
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


def _introduce() -> None:
    """List our own commands, which Django's list buries among its own."""
    print("Usage: parloir COMMAND [--help]\n")
    ours = {"config", "assistant", "knowledge", *settings.PARLOIR_TOOL_APPS}
    for name, app in sorted(get_commands().items()):
        if app in ours and name != "work":
            print(f"  {name:18}{load_command_class(app, name).help.partition('. ')[0].rstrip('.')}")
    print("\n`parloir help` also lists Django's commands, such as changepassword.")


def _set_up_django() -> None:
    sys.path.append(os.curdir)  # a tool app may be a folder beside .env
    try:
        django.setup()
    except ModuleNotFoundError as error:
        if any(f"{app}.".startswith(f"{error.name}.") for app in settings.PARLOIR_TOOL_APPS):
            sys.exit(f"PARLOIR_TOOL_APPS names an app that cannot be imported: {error}.")
        raise
