"""Staff's API tokens, which are stored hashed."""

from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext as _
from knox.auth import TokenAuthentication
from knox.crypto import hash_token
from rest_framework.exceptions import AuthenticationFailed

from assistant.accounts.sso import identities
from assistant.models import Organisation

# Every call of the API runs it, where knox's own query would read all of the user's tokens.
_HOLDER = """
    SELECT u.*, t.expiry AS token_expiry,
        EXISTS(SELECT FROM assistant_owntoken WHERE token_id = t.digest) AS token_is_own,
        ARRAY(SELECT signed_in_at FROM assistant_identity WHERE user_id = u.id) AS vouched_at
    FROM knox_authtoken t JOIN auth_user u ON u.id = t.user_id WHERE t.digest = %s AND u.is_active
"""


class BearerAuthentication(TokenAuthentication):
    def authenticate_credentials(self, token: bytes) -> tuple[User, None]:
        digest = hash_token(token.decode("latin-1"))
        user: Any = next(iter(User.objects.raw(_HOLDER, [digest])), None)
        if user is None or (user.token_expiry and user.token_expiry <= timezone.now()):
            raise AuthenticationFailed(_("Invalid token."))
        if user.token_is_own and not Organisation.allows_tokens():
            raise AuthenticationFailed(_("An administrator has turned off users' own tokens."))
        if any(map(identities.has_lapsed, user.vouched_at)):
            raise AuthenticationFailed(_("This token is paused until its user signs in again."))
        return user, None


def bearer_of(authorization: bytes) -> User | None:
    """Whose token a header holds, for the server to ask before it takes a large body."""
    try:
        token = authorization.rpartition(b" ")[2]
        return BearerAuthentication().authenticate_credentials(token)[0]
    except AuthenticationFailed:
        return None
