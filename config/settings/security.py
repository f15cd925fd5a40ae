"""The site's address, its secret key, and what browsers may do with it."""

from urllib.parse import urlsplit

from config import values
from config.environment import kept_secret_key, text

PARLOIR_URL = values.origin("PARLOIR_URL")
PARLOIR_TRUSTED_PROXIES = values.networks("PARLOIR_TRUSTED_PROXIES")
PARLOIR_WIDGET_ORIGINS = values.origins("PARLOIR_WIDGET_ORIGINS")
PARLOIR_METRICS_TOKEN = text("PARLOIR_METRICS_TOKEN")
_url = urlsplit(PARLOIR_URL)
host = _url.netloc.removesuffix(f":{_url.port}") or "localhost"
_tls = _url.scheme == "https"

DEBUG = False
SECRET_KEY = values.secret("PARLOIR_SECRET_KEY") or kept_secret_key()
ALLOWED_HOSTS = [host, "localhost", "127.0.0.1", "[::1]"]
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
