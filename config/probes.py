"""`/healthz`, `/readyz` and `/metrics`. Monitors call them by address, so any host name will do."""

import asyncio
from hmac import compare_digest

import prometheus_client
from django.conf import settings
from django.db import Error, connection

from assistant.database import visit
from config import metrics
from config.edge import Receive, Scope, Send, respond

JSON = [(b"Content-Type", b"application/json"), (b"Cache-Control", b"no-store")]


async def health(scope: Scope, receive: Receive, send: Send) -> None:
    await respond(send, 200, JSON, b'{"status": "ok"}')


async def readiness(scope: Scope, receive: Receive, send: Send) -> None:
    """Only the database counts: without Redis or Gemini, a replica still answers."""
    try:
        await asyncio.wait_for(visit(_ping), 2)
    except (Error, TimeoutError):
        await respond(send, 503, JSON, b'{"detail": "The database is not answering."}')
    else:
        await health(scope, receive, send)


async def scrape(scope: Scope, receive: Receive, send: Send) -> None:
    token = settings.PARLOIR_METRICS_TOKEN
    given = dict(scope["headers"]).get(b"authorization", b"")
    if not token:
        await respond(send, 404, JSON, b'{"detail": "Not found."}')
    elif not compare_digest(given, f"Bearer {token}".encode()):
        challenge = (b"WWW-Authenticate", b"Bearer")
        await respond(send, 401, [*JSON, challenge], b'{"detail": "Invalid token."}')
    else:
        metrics.TASKS.set(len(asyncio.all_tasks()))
        headers = [(b"Content-Type", prometheus_client.CONTENT_TYPE_PLAIN_0_0_4.encode())]
        await respond(send, 200, headers, prometheus_client.generate_latest())


def _ping() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
