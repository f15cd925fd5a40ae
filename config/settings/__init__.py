"""Django's wiring, and every topic's settings. `docs/settings.md` describes the variables."""

import atexit
import gc
from pathlib import Path

from config import values
from config.server.middleware import forbid_sniffing
from config.settings.answers import *  # noqa: F403
from config.settings.answers import PARLOIR_TOOL_APPS
from config.settings.api import *  # noqa: F403
from config.settings.connections import *  # noqa: F403
from config.settings.limits import *  # noqa: F403
from config.settings.logs import *  # noqa: F403
from config.settings.security import *  # noqa: F403
from config.settings.signin import *  # noqa: F403

# Every process begins here. Imports make many objects and no garbage, so Python's eager collections
# only slow its start, and the last one its exit.
gc.set_threshold(50_000, 10, 10)
atexit.register(gc.freeze)

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds templates and static files inside this package; a checkout, beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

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
