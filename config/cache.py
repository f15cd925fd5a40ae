"""A cache in Redis with a copy in this process, so that limits still hold while Redis is away."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from django.core.cache.backends.base import DEFAULT_TIMEOUT
from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

T = TypeVar("T")
logger = logging.getLogger(__name__)

PATIENCE = 0.25  # seconds that a request may lose to Redis
PAUSE = 3  # seconds before Redis is tried again


class Link:
    """The process's connections to Redis. Django builds a new cache object for each request."""

    def __init__(self, url: str, prefix: str) -> None:
        timeouts = {"socket_timeout": PATIENCE, "socket_connect_timeout": PATIENCE}
        options = {**timeouts, "retry": Retry(NoBackoff(), 0)}
        self.redis = RedisCache(url, {"KEY_PREFIX": prefix, "OPTIONS": options})
        self.retry_at = 0.0

    def ask(self, question: Callable[[RedisCache], T], otherwise: T) -> T:
        if time.monotonic() < self.retry_at:
            return otherwise
        try:
            answer = question(self.redis)
        except (RedisError, OSError) as error:
            if not self.retry_at:
                logger.warning("Redis is away, so limits are counted by each replica: %s", error)
            self.retry_at = time.monotonic() + PAUSE
            return otherwise
        if self.retry_at:
            logger.info("Redis is back.")
            self.retry_at = 0.0
        return answer


link = cache(Link)


class SharedCache(LocMemCache):
    def __init__(self, url: str, params: dict[str, Any]) -> None:
        super().__init__(url, params)
        self._ask = link(url, self.key_prefix).ask

    def add(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: Any = None
    ) -> bool:
        added = super().add(key, value, timeout, version)
        return self._ask(lambda redis: redis.add(key, value, timeout, version), added)

    def set(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: Any = None
    ) -> None:
        super().set(key, value, timeout, version)
        self._ask(lambda redis: redis.set(key, value, timeout, version), None)

    def get(self, key: str, default: Any = None, version: Any = None) -> Any:
        local = super().get(key, default, version)
        return self._ask(lambda redis: redis.get(key, default, version), local)

    def incr(self, key: str, delta: int = 1, version: Any = None) -> int:
        shared = None
        with suppress(ValueError):  # Redis came back empty
            shared = self._ask(lambda redis: redis.incr(key, delta, version), None)
        if shared is None:
            return super().incr(key, delta, version)
        with suppress(ValueError):  # follow the shared count, to go on from it in an outage
            super().incr(key, shared - super().get(key, 0, version), version)
        return shared

    def touch(self, key: str, timeout: Any = DEFAULT_TIMEOUT, version: Any = None) -> bool:
        touched = super().touch(key, timeout, version)
        return self._ask(lambda redis: redis.touch(key, timeout, version), touched)

    def has_key(self, key: str, version: Any = None) -> bool:
        return self._ask(lambda redis: redis.has_key(key, version), super().has_key(key, version))

    def delete(self, key: str, version: Any = None) -> bool:
        return self._ask(lambda redis: redis.delete(key, version), super().delete(key, version))
