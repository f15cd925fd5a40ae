"""Keeps Django's middleware on one thread."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.decorators import sync_only_middleware

Handler = Callable[[HttpRequest], HttpResponse]


@sync_only_middleware
def one_thread(get_response: Handler) -> Handler:
    """Listed last, it has Django run those above it synchronously, not hop for each hook."""
    return lambda request: get_response(request)
