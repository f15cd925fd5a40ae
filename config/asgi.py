"""The ASGI application: which door a request goes through."""

import os
from typing import Any

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
pages: Any = get_asgi_application()  # this sets Django up, which the imports below need

from assistant.api.consumer import PublicStream  # noqa: E402
from assistant.api.handlers import API_PATHS  # noqa: E402
from config.server import edge, probes  # noqa: E402
from config.handler import ApiHandler  # noqa: E402

api = ApiHandler()
DIRECT: dict[str, edge.Application] = {
    "/public/ai/chat/stream": PublicStream.as_asgi(),
    "/healthz": probes.health,
    "/readyz": probes.readiness,
    "/metrics": probes.scrape,
}


async def route(scope: edge.Scope, receive: edge.Receive, send: edge.Send) -> None:
    path = scope["path"]
    door = DIRECT.get(path) or (api if path.startswith(API_PATHS) else pages)
    await door(scope, receive, send)


application = edge.Edge(route)
