"""The one way from async code to the ORM: a short visit that holds no connection afterwards."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from channels.db import database_sync_to_async
from django.conf import settings

P = ParamSpec("P")
T = TypeVar("T")

# Fewer threads than connections, so that pages and tools always find one.
_executor = ThreadPoolExecutor(max(1, settings.PARLOIR_DATABASE_POOL // 3), "database")


async def visit(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    call = database_sync_to_async(function, thread_sensitive=False, executor=_executor)
    return await call(*args, **kwargs)
