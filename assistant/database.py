"""Between async code and the ORM: no connection is held while a model writes."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import ParamSpec, TypeVar

from asgiref.sync import async_to_sync
from django.conf import settings
from django.db import connection
from django.utils import translation

P = ParamSpec("P")
T = TypeVar("T")

# Fewer threads than connections, which leaves some for pages and tools.
_executor = ThreadPoolExecutor(max(1, settings.PARLOIR_DATABASE_POOL // 3), "database")


async def visit(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a function that uses the ORM on a shared thread, then give its connection back."""
    language = translation.get_language() or settings.LANGUAGE_CODE

    def work() -> T:
        translation.activate(language)
        try:
            return function(*args, **kwargs)
        finally:
            connection.close()

    return await asyncio.get_running_loop().run_in_executor(_executor, copy_context().run, work)


def wait_for(function: Callable[..., Awaitable[T]], *args: object) -> T:
    """The other way: let a synchronous view wait for a model."""
    connection.close()
    return async_to_sync(function)(*args)
