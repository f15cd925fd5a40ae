"""Keeps Django's middleware on one thread, and does its part for static files."""

from collections.abc import Callable, MutableMapping

from django.http import HttpRequest, HttpResponse
from django.utils.decorators import sync_only_middleware

Handler = Callable[[HttpRequest], HttpResponse]


@sync_only_middleware
def one_thread(get_response: Handler) -> Handler:
    """Listed last, it has Django run those above it synchronously, not hop for each hook."""
    return lambda request: get_response(request)


def forbid_sniffing(headers: MutableMapping[str, str], path: str, url: str) -> None:
    """Static files are served before `SecurityMiddleware` would say so."""
    headers["X-Content-Type-Options"] = "nosniff"
