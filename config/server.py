"""Daphne in this process, on uvloop."""

import asyncio

import uvloop

asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())

from daphne.endpoints import build_endpoint_description_strings  # noqa: E402
from daphne.server import Server  # noqa: E402

from config.asgi import application  # noqa: E402


def serve(host: str, port: int) -> None:
    Server(application, build_endpoint_description_strings(host=host, port=port)).run()
