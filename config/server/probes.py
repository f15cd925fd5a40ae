"""`/healthz`, `/readyz` and `/metrics`. Monitors call them by address, so any host name will do."""

import asyncio
import json
from hmac import compare_digest

import prometheus_client
from django.conf import settings

from config.database.health import Check
from config.server import metrics
from config.server.edge import Receive, Scope, Send, respond
from knowledge.search import freshness

JSON = [(b"Content-Type", b"application/json"), (b"Cache-Control", b"no-store")]
UNINDEXED = "The search index is not built yet."

database = Check()


async def health(scope: Scope, receive: Receive, send: Send) -> None:
    await respond(send, 200, JSON, b'{"status": "ok"}')


async def readiness(scope: Scope, receive: Receive, send: Send) -> None:
    """Redis and Gemini do not count: without them, a replica still answers."""
    if fault := await database.fault() or (UNINDEXED if freshness.is_starting() else None):
        await respond(send, 503, JSON, json.dumps({"detail": fault}).encode())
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
