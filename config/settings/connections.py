"""The database, the cache and the mail server."""

from config import values
from config.database import postgres
from config.environment import text
from config.settings.security import host

PARLOIR_DATABASE_POOL = values.number("PARLOIR_DATABASE_POOL", 10, least=4)
_database = values.database("DATABASE_URL") or postgres.DATABASE
# The pool's pauses between reconnections double: giving up early keeps them short.
_pool = {"min_size": 2, "max_size": PARLOIR_DATABASE_POOL, "timeout": 1, "reconnect_timeout": 1}
_options = {"connect_timeout": 5, "tcp_user_timeout": 15_000, **_database.get("OPTIONS", {})}
DATABASES = {
    "default": {
        **_database,
        "ENGINE": "config.database",
        "OPTIONS": {**_options, "application_name": "parloir", "pool": _pool},
    }
}
PGTRIGGER_SCHEMA = None  # its helper goes beside our tables: `public` may be another program's
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = values.url("REDIS_URL", "redis", "rediss", "unix")
CACHES = {
    "default": {
        "BACKEND": "config.cache.SharedCache" if REDIS_URL else "config.cache.LocalCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "parloir",
    }
}

EMAIL_URL = text("EMAIL_URL")
globals().update(values.mail("EMAIL_URL"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = text("PARLOIR_FROM_EMAIL", f"parloir@{host}")
