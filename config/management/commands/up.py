"""`parloir up`: everything that a running site needs, in one command."""

import asyncio
import secrets
import socket
from collections.abc import Iterator
from functools import partial
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import uvloop
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection

from config.database import schema
from config.server import supervisor, systemd
from knowledge.models import Document


class Command(BaseCommand):
    help = "Start the database, the job worker and the web server."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true", help="load samples if the site is new")

    def handle(self, *args: Any, host: str, port: int, demo: bool, **options: Any) -> None:
        asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
        from config.asgi import application
        from config.server import lifecycle  # daphne makes its event loop as it is imported

        with _bind(host, port) as listener:
            schema.prepare(always=True)
            self.check(tags=["database"], databases=["default"])
            with schema.exclusively():
                if demo and not (User.objects.exists() or Document.objects.exists()):
                    call_command("demo")
                _create_first_admin()
            connection.close()
            for notice in _notices(listener):
                print(notice, flush=True)
            announce = partial(_announce, _url(listener))
            with supervisor.supervised():
                lifecycle.serve(application, listener, announce)
        connection.pool.close()  # type: ignore[attr-defined]  # or it would try to reconnect


def _bind(host: str, port: int) -> socket.socket:
    """Take the port before anything is changed. It listens only once all is ready."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, OverflowError) as error:
        listener.close()
        raise CommandError(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port or --host."
        ) from None
    return listener


def _create_first_admin() -> None:
    if not User.objects.filter(is_superuser=True).exists():
        taken = User.objects.filter(username="admin").exists()
        name = f"admin-{secrets.token_hex(2)}" if taken else "admin"
        password = secrets.token_hex(10)
        User.objects.create_superuser(name, password=password)
        print(f"First admin, shown once. Username: {name}  Password: {password}", flush=True)


def _notices(listener: socket.socket) -> Iterator[str]:
    if settings.PARLOIR_MODE == "search":
        yield (
            "Search mode: answers quote passages, with no model. Set GEMINI_API_KEY for one, or "
            "PARLOIR_MODE=openai."
        )
    elif settings.PARLOIR_MODE == "openai":
        host = urlsplit(settings.OPENAI_BASE_URL).netloc.rpartition("@")[2]
        yield f"Answers come from {settings.OPENAI_MODEL}, at {host}."
        if settings.PARLOIR_EMBEDDER == "gemini":
            yield "PARLOIR_EMBEDDER is gemini: documents and questions are sent to Google."
    elif not (settings.GEMINI_API_KEY or settings.GEMINI_VERTEX_PROJECT):
        yield "GEMINI_API_KEY is not set: questions will fail until it is."
    if not settings.PARLOIR_URL and not ip_address(listener.getsockname()[0]).is_loopback:
        yield (
            "Only localhost is accepted as the site's name. Set PARLOIR_URL to the address that "
            "people will use, such as https://ai.example.org."
        )
    if not settings.PARLOIR_PASSWORDS:
        yield "Passwords are off. `parloir admin_link USERNAME` lets a locked-out admin in."
    if settings.SECURE_SSL_REDIRECT and not settings.PARLOIR_TRUSTED_PROXIES:
        yield "Set PARLOIR_TRUSTED_PROXIES to your proxy's address, or visitors share one limit."


def _announce(url: str) -> None:
    print(f"Parloir is at {url}", flush=True)
    try:
        systemd.notify_ready()
    except OSError as error:
        print(f"Cannot tell systemd so (NOTIFY_SOCKET): {error}", flush=True)


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    local = "localhost" if ip_address(host).is_unspecified or ":" in host else host
    return settings.PARLOIR_URL or f"http://{local}:{port}"
