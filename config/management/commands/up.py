"""`parloir up`: everything that a running site needs, in one command."""

import secrets
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command, get_commands
from django.core.management.base import BaseCommand, CommandParser
from django.db import connection

from config import worker


class Command(BaseCommand):
    help = "Start the database, the job worker and the web server."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true", help="load samples if the site is new")

    def handle(self, *args: Any, host: str, port: int, demo: bool, **options: Any) -> None:
        from config import server

        if demo and not User.objects.exists() and "demo" in get_commands():
            call_command("demo")
        if not User.objects.filter(is_superuser=True).exists():
            password = secrets.token_urlsafe(12)
            User.objects.create_superuser("admin", password=password)
            print(f"First admin: admin  Password (shown once): {password}")
        connection.close()
        if settings.PARLOIR_MODE == "search":
            print("Search mode: answers quote passages. Set GEMINI_API_KEY for written answers.")
        print(f"Parloir is at http://{host}:{port}", flush=True)
        with worker.supervised():
            server.serve(host, port)
