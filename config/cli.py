"""The `parloir` entry point: Django's commands, with the database started when they need it."""

import os
import sys
from contextlib import ExitStack

import django
from django.core.management import call_command, execute_from_command_line

from config import postgres
from config.environment import env

NO_DATABASE = {"help", "version", "--help", "-h", "--version", "makemessages", "spectacular"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    chosen = {"PARLOIR_MODE", "GEMINI_API_KEY", "GEMINI_VERTEX_PROJECT"} & env.ENVIRON.keys()
    if command == "up" and not chosen:
        os.environ["PARLOIR_MODE"] = env.ENVIRON["PARLOIR_MODE"] = "search"
    embedded = command not in NO_DATABASE and not env.str("DATABASE_URL", "")
    with ExitStack() as stack:
        if embedded:
            stack.enter_context(postgres.running())
        if command == "up" or (embedded and command not in {"migrate", "makemigrations"}):
            django.setup()
            call_command("migrate", verbosity=0)
        execute_from_command_line(["parloir", *sys.argv[1:]])
