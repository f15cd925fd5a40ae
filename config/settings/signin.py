"""Passwords, lockouts, sessions and single sign-on."""

from datetime import timedelta

from config import values
from config.environment import text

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
