"""The two ways in for staff: a token, which is stored hashed, or a session with CSRF."""

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _
from knox.auth import TokenAuthentication
from knox.crypto import hash_token
from knox.models import AuthToken
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request


class BearerAuthentication(TokenAuthentication):
    def authenticate_credentials(self, token: bytes) -> tuple[User, None]:
        # One query, where knox's own also reads every other token of the user.
        live = AuthToken.objects.exclude(expiry__lte=timezone.now()).select_related("user")
        try:
            digest = hash_token(token.decode("latin-1"))
            return live.get(digest=digest, user__is_active=True).user, None
        except AuthToken.DoesNotExist:
            raise AuthenticationFailed(_("Invalid token.")) from None


class CookieAuthentication(SessionAuthentication):
    def enforce_csrf(self, request: Request) -> None:
        # On Django's own request, so that the check leaves the JSON body unread.
        super().enforce_csrf(request._request)  # type: ignore[arg-type]
