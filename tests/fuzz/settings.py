"""A server that counts no requests, since a 429 would hide the route behind it."""

from tests.server_settings import *  # noqa: F403

CACHES["forgetful"] = {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}  # noqa: F405
RATELIMIT_USE_CACHE = "forgetful"
