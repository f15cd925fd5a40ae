"""Limits hold while Redis is away."""

import signal
import time
import tracemalloc

import pytest
from django.test import RequestFactory
from rest_framework.exceptions import Throttled

from assistant.api.limits import Limit
from assistant.chat.question import Asker
from config import cache
from tests import programs
from tests.servers import free_port


@pytest.fixture
def port(settings, monkeypatch):
    port = free_port()
    monkeypatch.setattr(cache, "PAUSE", 0)
    location = f"redis://127.0.0.1:{port}"
    settings.CACHES = {"default": {"BACKEND": "config.cache.SharedCache", "LOCATION": location}}
    return port


def admitted(requests):
    count = 0
    for _ in range(requests):
        try:
            Limit("test", "4/999d").count(RequestFactory().get("/"), Asker(None, "192.0.2.1"))
            count += 1
        except Throttled:
            pass
    return count


def test_limit_goes_on_from_its_count_when_redis_goes_away(port):
    with programs.redis(port):
        assert admitted(3) == 3
    assert admitted(3) == 1


def test_limit_holds_while_redis_hangs(port, monkeypatch):
    monkeypatch.setattr(cache, "PAUSE", 60)
    with programs.redis(port) as redis:
        redis.send_signal(signal.SIGSTOP)
        try:
            assert admitted(100) == 4
        finally:
            redis.send_signal(signal.SIGCONT)


def test_cache_is_shared_again_when_redis_returns(port):
    here, there = (cache.SharedCache(f"redis://127.0.0.1:{port}/{db}", {}) for db in ("", "0"))
    here.set("greeting", "hello")
    assert (here.get("greeting"), there.get("greeting")) == ("hello", None)
    with programs.redis(port):
        here.set("greeting", "hi")
        assert there.get("greeting") == "hi"
        there.delete("greeting")
        assert not here.has_key("greeting")


def test_counters_that_have_expired_take_no_memory():
    counters = cache.LocalCache("expiring", {})
    counters.add("regular", 1, 60)
    tracemalloc.start()
    for visitor in range(500):
        counters.add(f"{visitor:01000}", 1, 0.1)
    time.sleep(0.1)
    assert counters.add("last", 1, 60) and not counters.add("regular", 1, 60)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 200_000 and counters.incr("regular") == 2
