"""What is logged, and how."""

from config import values

PARLOIR_LOG_LEVEL = values.choice("PARLOIR_LOG_LEVEL", "info", "info", "warning", "error").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "config.server.logs.Line"}},
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "formatter": "line",
            "level": PARLOIR_LOG_LEVEL,
        }
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": PARLOIR_LOG_LEVEL} for name in ("config", "assistant", "knowledge")},
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},  # the access log has the rest
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # its advice is not ours
        "axes": {"level": "ERROR"},  # people type passwords into the name field
        "mcp": {"level": "CRITICAL"},  # it quotes replies, which may hold a secret or users' text
    },
}
