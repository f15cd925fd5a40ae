"""Django's settings, and ours. `docs/settings.md` describes those read from the environment."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from config import postgres
from config.environment import env, kept_secret_key

PACKAGE = Path(__file__).resolve().parent
# A wheel holds templates and static files inside this package; a checkout, beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

# Gemini

GEMINI_API_KEY = env.str("GEMINI_API_KEY", "").strip()
GEMINI_VERTEX_PROJECT = env.str("GEMINI_VERTEX_PROJECT", "")
GEMINI_VERTEX_LOCATION = env.str("GEMINI_VERTEX_LOCATION", "global")
GEMINI_BASE_URL = env.str("GEMINI_BASE_URL", "")
GEMINI_MODEL = env.str("GEMINI_MODEL", "gemini-3.8-flash")
GEMINI_TTS_MODEL = env.str("GEMINI_TTS_MODEL", "gemini-3.8-flash-tts")
GEMINI_TTS_VOICE = env.str("GEMINI_TTS_VOICE", "Kore")
GEMINI_EMBED_MODEL = env.str("GEMINI_EMBED_MODEL", "gemini-embedding-2")

# The assistant

PARLOIR_MODE = env.str("PARLOIR_MODE", "gemini")
PARLOIR_EMBEDDER = env.str("PARLOIR_EMBEDDER", "gemini" if PARLOIR_MODE == "gemini" else "none")
PARLOIR_EMBEDDERS = {
    "gemini": "assistant.embedder.GeminiEmbedder",
    "local": "knowledge.local.LocalEmbedder",
}
PARLOIR_LOCAL_MODEL = env.str(
    "PARLOIR_LOCAL_MODEL", "ibm-granite/granite-embedding-107m-multilingual"
)
PARLOIR_TOOL_APPS = [
    app.strip() for app in env.list("PARLOIR_TOOL_APPS", default=["assistant.contrib.hr"])
]
PARLOIR_HOLIDAYS = env.str("PARLOIR_HOLIDAYS", "FR")
PARLOIR_MODEL_CALLS_STAFF = env.int("PARLOIR_MODEL_CALLS_STAFF", 6)
PARLOIR_MODEL_CALLS_PUBLIC = env.int("PARLOIR_MODEL_CALLS_PUBLIC", 4)
PARLOIR_APPROVAL_MINUTES = env.int("PARLOIR_APPROVAL_MINUTES", 60)
PARLOIR_RETENTION_DAYS_STAFF = env.int("PARLOIR_RETENTION_DAYS_STAFF", 0)
PARLOIR_RETENTION_DAYS_PUBLIC = env.int("PARLOIR_RETENTION_DAYS_PUBLIC", 30)
PARLOIR_HANDOFF_EMAILS = env.list("PARLOIR_HANDOFF_EMAILS", default=[])

# Limits

PARLOIR_RATE_STAFF = env.str("PARLOIR_RATE_STAFF", "20/m")
PARLOIR_RATE_PUBLIC = env.str("PARLOIR_RATE_PUBLIC", "6/m")
PARLOIR_RATE_TTS = env.str("PARLOIR_RATE_TTS", "120/m")
PARLOIR_DAILY_TOKENS_PUBLIC = env.int("PARLOIR_DAILY_TOKENS_PUBLIC", 10_000_000)
PARLOIR_DAILY_TOKENS_USER = env.int("PARLOIR_DAILY_TOKENS_USER", 2_000_000)
PARLOIR_MAX_STREAMS = env.int("PARLOIR_MAX_STREAMS", 1000)
PARLOIR_GRACE_SECONDS = env.int("PARLOIR_GRACE_SECONDS", 25)
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024 * 1024

# Address and security

PARLOIR_URL = env.str("PARLOIR_URL", "").rstrip("/")
PARLOIR_TRUSTED_PROXIES = env.list("PARLOIR_TRUSTED_PROXIES", default=[])
PARLOIR_WIDGET_ORIGINS = env.list("PARLOIR_WIDGET_ORIGINS", default=[])
PARLOIR_METRICS_TOKEN = env.str("PARLOIR_METRICS_TOKEN", "")
_url = urlsplit(PARLOIR_URL)
_tls = _url.scheme == "https"

DEBUG = False
SECRET_KEY = env.str("PARLOIR_SECRET_KEY", "") or kept_secret_key()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [_url.hostname])]
CSRF_TRUSTED_ORIGINS = [f"{_url.scheme}://{_url.netloc}"] if PARLOIR_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _tls
CORS_URLS_REGEX = r"^/public/"
CORS_ALLOWED_ORIGINS = [origin.strip().rstrip("/").lower() for origin in PARLOIR_WIDGET_ORIGINS]
CORS_EXPOSE_HEADERS = ["Retry-After"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "media-src": ["'self'", "blob:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "/me/ai"
LOGOUT_REDIRECT_URL = "login"

# Database, cache and mail

PARLOIR_DATABASE_POOL = env.int("PARLOIR_DATABASE_POOL", 10)
_database: dict[str, Any] = env.db() if env.str("DATABASE_URL", "") else {**postgres.DATABASE}
_pool = {"min_size": 2, "max_size": PARLOIR_DATABASE_POOL, "timeout": 10}
DATABASES = {"default": _database | {"OPTIONS": _database.get("OPTIONS", {}) | {"pool": _pool}}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.str("REDIS_URL", "")
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

EMAIL_URL = env.str("EMAIL_URL", "")
globals().update(env.email_url_config(EMAIL_URL or "dummymail://"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("PARLOIR_FROM_EMAIL", f"parloir@{_url.hostname or 'localhost'}")

# Language and time

LANGUAGE_CODE = "en"
LANGUAGES = [
    ("mn", "Монгол"),
    ("en", "English"),
    ("ar", "العربية"),
    ("zh-hans", "中文"),
    ("fr", "Français"),
    ("ru", "Русский"),
    ("es", "Español"),
]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = env.str("PARLOIR_TIME_ZONE", "UTC")

# Django

INSTALLED_APPS = [
    "config",
    "assistant",
    "knowledge",
    "prompts",
    *PARLOIR_TOOL_APPS,
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "corsheaders",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "knox",
    "procrastinate.contrib.django",
    "rest_framework",
    "servestatic",
    "simple_history",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
]
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
SERVESTATIC_USE_FINDERS = True

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema"}
REST_KNOX = {"AUTH_HEADER_PREFIX": "Bearer", "TOKEN_TTL": None}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}
