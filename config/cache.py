"""The limits' counters: in this process, and in Redis too where there is one."""

import logging
import math
import pickle
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from cachetools import TLRUCache
from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

T = TypeVar("T")
logger = logging.getLogger(__name__)

PATIENCE = 0.25  # seconds that a request may lose to Redis
PAUSE = 3  # seconds before Redis is tried again
MAX_ENTRIES = 100_000


@dataclass(slots=True)
class Entry:
    pickled: bytes
    expires: float


@cache
def _entries(name: str) -> tuple[TLRUCache[str, Entry], threading.RLock]:
    entries: TLRUCache[str, Entry]
    entries = TLRUCache(MAX_ENTRIES, lambda key, entry, now: entry.expires, time.time)
    return entries, threading.RLock()


class LocalCache(BaseCache):
    """Each write drops what has expired. Django's own keeps it until it is full."""

    def __init__(self, name: str, params: dict[str, Any]) -> None:
        super().__init__(params)
        self._entries, self._lock = _entries(name)

    def add(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: Any = None
    ) -> bool:
        with self._lock:
            if new := self._entry(key, version) is None:
                self._put(key, pickle.dumps(value), timeout, version)
            return new

    def set(
        self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: Any = None
    ) -> None:
        self._put(key, pickle.dumps(value), timeout, version)

    def get(self, key: str, default: Any = None, version: Any = None) -> Any:
        entry = self._entry(key, version)
        return pickle.loads(entry.pickled) if entry else default

    def incr(self, key: str, delta: int = 1, version: Any = None) -> int:
        with self._lock:
            if not (entry := self._entry(key, version)):
                raise ValueError(f"Key {key!r} not found")
            entry.pickled = pickle.dumps(count := pickle.loads(entry.pickled) + delta)
            return count

    def touch(self, key: str, timeout: Any = DEFAULT_TIMEOUT, version: Any = None) -> bool:
        with self._lock:
            if entry := self._entry(key, version):
                self._put(key, entry.pickled, timeout, version)
            return bool(entry)

    def delete(self, key: str, version: Any = None) -> bool:
        with self._lock:
            return bool(self._entries.pop(self.make_key(key, version), None))

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()

    def _entry(self, key: str, version: Any) -> Entry | None:
        with self._lock, suppress(KeyError):
            return self._entries[self.make_key(key, version)]
        return None

    def _put(self, key: str, pickled: bytes, timeout: Any, version: Any) -> None:
        key, expires = self.make_key(key, version), self.get_backend_timeout(timeout)
        with self._lock:
            self._entries.pop(key, None)  # an entry that has already expired would not replace it
            self._entries[key] = Entry(pickled, math.inf if expires is None else expires)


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


class SharedCache(LocalCache):
    """The copy in this process makes limits hold while Redis is away."""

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

    def delete(self, key: str, version: Any = None) -> bool:
        return self._ask(lambda redis: redis.delete(key, version), super().delete(key, version))
