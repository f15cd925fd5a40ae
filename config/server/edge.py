"""What every request passes through, whatever its door: id, scheme, log, metrics."""

import logging
import os
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import orjson
from django.conf import settings
from django.core.exceptions import BadRequest

from assistant.accounts.addresses import is_trusted_peer
from assistant.api import errors
from assistant.tools import threads
from config.server import metrics
from config.server.logs import request_id

Scope = dict[str, Any]
Headers = list[tuple[bytes, bytes]]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

logger = logging.getLogger("config.access")

UNLOGGED = (b"/healthz", b"/readyz", b"/metrics", b"/static/")
PROXY_ID = re.compile(rb"[\w-]{8,64}")
CLIENT_LEFT = 499


class Edge:
    def __init__(self, application: Application) -> None:
        self.application = application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        threads.trust()
        started, status = time.monotonic(), CLIENT_LEFT
        proxied = dict(scope["headers"]) if is_trusted_peer(scope["client"][0]) else {}
        id_header = identify(proxied.get(b"x-request-id", b""))
        scope["scheme"] = _scheme(proxied.get(b"x-forwarded-proto"))

        async def send_with_id(message: Mapping[str, Any]) -> None:
            nonlocal status
            if "status" in message:
                status = message["status"]
                message = {**message, "headers": [*message["headers"], id_header]}
            await send(message)

        try:
            await self.application(scope, receive, send_with_id)
        except (ValueError, OSError) as error:
            # Django copies the body and decodes the headers before its own error handling begins.
            if status != CLIENT_LEFT:
                raise
            refused = errors.explain(BadRequest() if isinstance(error, ValueError) else error)
            code = refused.status_code
            await respond(send_with_id, code, *refusal(code, str(refused), scope["raw_path"]))
        finally:
            record(scope["method"], scope["raw_path"], status, time.monotonic() - started)


def identify(given: bytes = b"") -> tuple[bytes, bytes]:
    """Name the present request in the log, and return the header that tells its client."""
    name = given if PROXY_ID.fullmatch(given) else os.urandom(8).hex().encode()
    request_id.set(name.decode())
    return b"X-Request-ID", name


async def respond(send: Send, status: int, headers: Headers, body: bytes) -> None:
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def refusal(status: int, detail: str, path: bytes) -> tuple[Headers, bytes]:
    """An error shaped like DRF's. It tells nothing of the site, so any widget may read it."""
    error = {"detail": detail}
    for_openai = path.startswith(errors.OPENAI_PATH.encode())
    body = orjson.dumps(errors.for_openai(status, error) if for_openai else error)
    headers = [(b"Content-Type", b"application/json"), (b"Content-Length", b"%d" % len(body))]
    if path.startswith(b"/public/"):
        headers.append((b"Access-Control-Allow-Origin", b"*"))
    return headers, body


def record(method: str, path: bytes, status: int, seconds: float) -> None:
    metrics.count_request(path, status, seconds)
    if status >= 400 or not path.startswith(UNLOGGED):
        shown = path[:200].decode("ascii", "replace")
        logger.info("%s %s %d %.0f ms", method, shown, status, seconds * 1000)


def _scheme(forwarded: bytes | None) -> str:
    """What a trusted proxy says, or else that of PARLOIR_URL: a redirect could never end."""
    if forwarded:
        return "https" if forwarded.lower().startswith(b"https") else "http"
    return "https" if settings.SECURE_SSL_REDIRECT else "http"
