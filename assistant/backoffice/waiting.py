"""Lets one of admin's synchronous views wait for Gemini."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from asgiref.sync import async_to_sync
from django.db import connection

T = TypeVar("T")


def wait_for(function: Callable[..., Awaitable[T]], *args: object) -> T:
    connection.close()  # back to the pool, for as long as the model takes
    return async_to_sync(function)(*args)
