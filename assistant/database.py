"""The one way from async code to the ORM: a short visit that holds no connection afterwards."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import ParamSpec, TypeVar

from django.conf import settings
from django.db import connection
from django.utils import translation

P = ParamSpec("P")
T = TypeVar("T")

# Fewer threads than connections, so that pages and tools always find one.
_executor = ThreadPoolExecutor(max(1, settings.PARLOIR_DATABASE_POOL // 3), "database")


async def visit(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """What `database_sync_to_async` does, less the bookkeeping that doubles its cost."""
    language = translation.get_language() or settings.LANGUAGE_CODE

    def work() -> T:
        translation.activate(language)
        try:
            return function(*args, **kwargs)
        finally:
            connection.close()

    return await asyncio.get_running_loop().run_in_executor(_executor, copy_context().run, work)
