"""Django's settings, and ours. `docs/settings.md` describes those read from the environment."""

import atexit
import gc
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from config import values
from config.database import postgres
from config.environment import kept_secret_key, text
from config.server.middleware import forbid_sniffing

# Every process begins here. Imports make many objects and no garbage, so Python's eager collections
# only slow its start, and the last one its exit.
gc.set_threshold(50_000, 10, 10)
atexit.register(gc.freeze)

PACKAGE = Path(__file__).resolve().parent
# A wheel holds templates and static files inside this package; a checkout, beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

# Gemini

GEMINI_API_KEY = text("GEMINI_API_KEY")
GEMINI_VERTEX_PROJECT = text("GEMINI_VERTEX_PROJECT")
GEMINI_VERTEX_LOCATION = text("GEMINI_VERTEX_LOCATION", "global")
GEMINI_BASE_URL = values.url("GEMINI_BASE_URL", "https", "http")
GEMINI_MODEL = text("GEMINI_MODEL", "gemini-3.8-flash")
GEMINI_TTS_MODEL = text("GEMINI_TTS_MODEL", "gemini-3.8-flash-tts")
GEMINI_TTS_VOICE = text("GEMINI_TTS_VOICE", "Kore")
GEMINI_EMBED_MODEL = text("GEMINI_EMBED_MODEL", "gemini-embedding-2")

# An OpenAI-compatible server

OPENAI_MODEL = text("OPENAI_MODEL")
OPENAI_API_KEY = text("OPENAI_API_KEY")
OPENAI_EMBED_MODEL = text("OPENAI_EMBED_MODEL")
OPENAI_STT_MODEL = text("OPENAI_STT_MODEL")
OPENAI_TTS_MODEL = text("OPENAI_TTS_MODEL")
OPENAI_TTS_VOICE = text("OPENAI_TTS_VOICE", "alloy")

# The assistant

PARLOIR_MODE = values.choice("PARLOIR_MODE", "gemini", "gemini", "openai", "search")
PARLOIR_EMBEDDERS = {
    "gemini": "assistant.chat.embedders.GeminiEmbedder",
    "openai": "assistant.chat.embedders.OpenAIEmbedder",
    "local": "knowledge.embedding.local.LocalEmbedder",
}
_openai = PARLOIR_MODE == "openai"
_embeds = PARLOIR_MODE == "gemini" or (_openai and OPENAI_EMBED_MODEL)
PARLOIR_EMBEDDER = values.choice(
    "PARLOIR_EMBEDDER", PARLOIR_MODE if _embeds else "none", *PARLOIR_EMBEDDERS, "none"
)
# Other programs read this name too, so its value is judged only where it is used.
OPENAI_BASE_URL = text("OPENAI_BASE_URL")
if _openai or PARLOIR_EMBEDDER == "openai":
    values.url("OPENAI_BASE_URL", "https", "http")
if _openai:
    values.require("PARLOIR_MODE=openai", "OPENAI_BASE_URL", "OPENAI_MODEL")
if PARLOIR_EMBEDDER == "openai":
    values.require("PARLOIR_EMBEDDER=openai", "OPENAI_BASE_URL", "OPENAI_EMBED_MODEL")
# A local model can take minutes over a long prompt.
PARLOIR_MODEL_SILENCE_SECONDS = values.number(
    "PARLOIR_MODEL_SILENCE_SECONDS", 300 if _openai else 20, least=1
)
PARLOIR_MODEL_CALL_SECONDS = values.number(
    "PARLOIR_MODEL_CALL_SECONDS",
    max(600 if _openai else 90, PARLOIR_MODEL_SILENCE_SECONDS),
    least=1,
)
PARLOIR_TRANSCRIBER = "assistant.studio.scans.Transcriber"
PARLOIR_LOCAL_MODEL = text("PARLOIR_LOCAL_MODEL", "ibm-granite/granite-embedding-107m-multilingual")
PARLOIR_TOOL_APPS = [
    app for app in values.items("PARLOIR_TOOL_APPS", "assistant.contrib.hr") if app != "none"
]
PARLOIR_FOLDER_ROOTS = values.folders("PARLOIR_FOLDER_ROOTS")
PARLOIR_PRIVATE_SITES = values.items("PARLOIR_PRIVATE_SITES")
PARLOIR_HOLIDAYS = text("PARLOIR_HOLIDAYS", "FR")
PARLOIR_MODEL_CALLS_STAFF = values.number("PARLOIR_MODEL_CALLS_STAFF", 6, least=1)
PARLOIR_MODEL_CALLS_PUBLIC = values.number("PARLOIR_MODEL_CALLS_PUBLIC", 4, least=1)
PARLOIR_PASSAGE_CHARACTERS = values.number("PARLOIR_PASSAGE_CHARACTERS", 12_000, least=1000)
# Only Gemini is sure to have the context for more.
_attached = PARLOIR_PASSAGE_CHARACTERS * (1 if _openai else 3)
PARLOIR_ATTACHMENT_CHARACTERS = min(
    values.number("PARLOIR_ATTACHMENT_CHARACTERS", _attached, least=1000), 120_000
)
PARLOIR_APPROVAL_MINUTES = values.number("PARLOIR_APPROVAL_MINUTES", 60, least=1)
PARLOIR_RETENTION_DAYS_STAFF = values.number("PARLOIR_RETENTION_DAYS_STAFF", 0)
PARLOIR_RETENTION_DAYS_PUBLIC = values.number("PARLOIR_RETENTION_DAYS_PUBLIC", 30)
PARLOIR_HANDOFF_EMAILS = values.items("PARLOIR_HANDOFF_EMAILS")

# Limits

PARLOIR_RATE_STAFF = values.rate("PARLOIR_RATE_STAFF", "20/m")
PARLOIR_RATE_PUBLIC = values.rate("PARLOIR_RATE_PUBLIC", "6/m")
PARLOIR_RATE_TTS = values.rate("PARLOIR_RATE_TTS", "120/m")
RATELIMIT_IP_META_KEY = "assistant.accounts.addresses.client_address"
PARLOIR_DAILY_TOKENS_PUBLIC = values.number("PARLOIR_DAILY_TOKENS_PUBLIC", 10_000_000)
PARLOIR_DAILY_TOKENS_USER = values.number("PARLOIR_DAILY_TOKENS_USER", 2_000_000)
PARLOIR_MONTHLY_BUDGET = values.number("PARLOIR_MONTHLY_BUDGET", 0)
PARLOIR_CHECKS_AT_ONCE = values.number("PARLOIR_CHECKS_AT_ONCE", 4, least=1)
PARLOIR_MAX_STREAMS = values.number("PARLOIR_MAX_STREAMS", 1000, least=1)
PARLOIR_GRACE_SECONDS = values.number("PARLOIR_GRACE_SECONDS", 25)
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024 * 1024

# Address and security

PARLOIR_URL = values.origin("PARLOIR_URL")
PARLOIR_TRUSTED_PROXIES = values.networks("PARLOIR_TRUSTED_PROXIES")
PARLOIR_WIDGET_ORIGINS = values.origins("PARLOIR_WIDGET_ORIGINS")
PARLOIR_METRICS_TOKEN = text("PARLOIR_METRICS_TOKEN")
_url = urlsplit(PARLOIR_URL)
_host = _url.netloc.removesuffix(f":{_url.port}") or "localhost"
_tls = _url.scheme == "https"

DEBUG = False
SECRET_KEY = values.secret("PARLOIR_SECRET_KEY") or kept_secret_key()
ALLOWED_HOSTS = [_host, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PARLOIR_URL] if PARLOIR_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = SECURE_SSL_REDIRECT = _tls
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _tls else 0
# HSTS for subdomains, and its preloading, would bind hosts that are not ours to decide for.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
CORS_URLS_REGEX = r"^/public/"
CORS_ALLOWED_ORIGINS = PARLOIR_WIDGET_ORIGINS
CORS_EXPOSE_HEADERS = ["Retry-After", "X-Request-ID"]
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
AUTHENTICATION_BACKENDS = [
    "assistant.accounts.throttle.Throttle",
    "django.contrib.auth.backends.ModelBackend",
    "assistant.accounts.rights.Backend",
]
SESSION_ENGINE = "assistant.accounts.sessions"
AXES_HANDLER = "assistant.accounts.throttle.Handler"
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "assistant.accounts.addresses.client_address"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_CALLABLE = "assistant.accounts.throttle.locked_out"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "/me/ai"
LOGOUT_REDIRECT_URL = "login"

# Single sign-on

OIDC_ISSUER = values.issuer("OIDC_ISSUER")
OIDC_CLIENT_ID = text("OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = text("OIDC_CLIENT_SECRET")
OIDC_SCOPES = values.items("OIDC_SCOPES")
OIDC_GROUPS_CLAIM = text("OIDC_GROUPS_CLAIM", "groups")
OIDC_ALLOWED_GROUPS = values.names("OIDC_ALLOWED_GROUPS")
OIDC_ALLOWED_DOMAINS = [each.lower().lstrip("@") for each in values.items("OIDC_ALLOWED_DOMAINS")]
OIDC_TRUST_EMAIL = values.choice("OIDC_TRUST_EMAIL", "off", "on", "off") == "on"
OIDC_SESSION_HOURS = values.number("OIDC_SESSION_HOURS", 12, least=1)
OIDC_TOKEN_DAYS = values.number("OIDC_TOKEN_DAYS", 7, least=1)
PARLOIR_PASSWORDS = values.choice("PARLOIR_PASSWORDS", "on", "on", "off") == "on"
if OIDC_ISSUER:
    values.require("OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET")
if not PARLOIR_PASSWORDS:
    values.require("PARLOIR_PASSWORDS=off", "OIDC_ISSUER")
if values.PUBLIC_ISSUER.match(OIDC_ISSUER):
    _open = f"Anyone can have an account at {OIDC_ISSUER}"
    if not (OIDC_ALLOWED_DOMAINS or OIDC_ALLOWED_GROUPS):
        raise SystemExit(f"{_open}: set OIDC_ALLOWED_DOMAINS or OIDC_ALLOWED_GROUPS.")
    if OIDC_TRUST_EMAIL:
        raise SystemExit(f"{_open}: OIDC_TRUST_EMAIL must be off.")

# Database, cache and mail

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
DEFAULT_FROM_EMAIL = text("PARLOIR_FROM_EMAIL", f"parloir@{_host}")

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
FORMAT_MODULE_PATH = "config.formats"
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = values.time_zone("PARLOIR_TIME_ZONE")

# Django

INSTALLED_APPS = [
    "config",
    "assistant",
    "knowledge",
    "prompts",
    *PARLOIR_TOOL_APPS,
    "config.admin.apps.SiteConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "config.admin.apps.AxesConfig",
    "corsheaders",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "config.admin.apps.KnoxConfig",
    "pgtrigger",
    "procrastinate.contrib.django",
    "rest_framework",
    "servestatic",
    "simple_history",
]
MIDDLEWARE = [
    # First, since it is async only: whatever stood above it would change thread for each hook.
    "servestatic.middleware.ServeStaticMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
    "axes.middleware.AxesMiddleware",
    "config.server.middleware.one_thread",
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
SERVESTATIC_ADD_HEADERS_FUNCTION = forbid_sniffing

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "assistant.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["assistant.api.limits.RateThrottle"],
    # Only JSON, which also makes a browser ask before it posts from another origin.
    "DEFAULT_PARSER_CLASSES": ["assistant.api.formats.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "assistant.api.formats.AlwaysJSON",
    "EXCEPTION_HANDLER": "assistant.api.errors.exception_handler",
}
KNOX_TOKEN_MODEL = "knox.AuthToken"  # knox's default, which a foreign key to it needs spelled out
REST_KNOX = {"AUTH_HEADER_PREFIX": "Bearer", "TOKEN_TTL": None}
SPECTACULAR_SETTINGS = {
    "TITLE": "Parloir",
    "DESCRIPTION": (
        "`/api/v1/` takes a session or a token; `/public/` is for visitors. Chat clients use "
        "`POST /v1/chat/completions` and `GET /v1/models` with a token, in OpenAI's schema."
    ),
    "VERSION": "1",
    "ENFORCE_NON_BLANK_FIELDS": True,
    "OAS_VERSION": "3.1.0",
    "POSTPROCESSING_HOOKS": [
        "assistant.api.openapi.add_streams",
        "assistant.api.openapi.add_errors",
    ],
}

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
