"""Calling the API as its clients do."""

import json

import httpx
from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from knox.models import AuthToken

CHAT, STREAM = "/api/v1/ai/chat", "/api/v1/ai/chat/stream"
PUBLIC_CHAT, PUBLIC_STREAM = "/public/ai/chat", "/public/ai/chat/stream"


def bearer(username):
    user, _ = User.objects.get_or_create(username=username)
    return {"Authorization": f"Bearer {AuthToken.objects.create(user)[1]}"}


abearer = sync_to_async(bearer)


def in_process(address="203.0.113.5", **options):
    """A client of the whole ASGI application, so that a test can change its settings."""
    from config.asgi import application

    transport = httpx.ASGITransport(application, client=(address, 1))
    return httpx.AsyncClient(transport=transport, base_url="http://localhost", **options)


def events(response):
    """A finished stream, as (name, data) pairs."""
    assert response.status_code == 200, response.text
    frames = [frame for frame in response.text.split("\n\n") if frame.startswith("event: ")]
    return [(frame.split("\n")[0][7:], json.loads(frame.split("\n")[1][6:])) for frame in frames]


def on_screen(pairs):
    text = ""
    for name, data in pairs:
        text = "" if name == "reset" else text + (data["text"] if name == "delta" else "")
    return text
