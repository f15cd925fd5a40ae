"""Each user's sessions, and the addresses that they sign in from."""

from django.conf import settings
from django.contrib.sessions.base_session import AbstractBaseSession
from django.db import models


class Session(AbstractBaseSession):
    """Django's session with its user in a column, so that a trigger can end it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, "+", null=True)

    class Meta(AbstractBaseSession.Meta):
        default_permissions = ()


class UsualAddress(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, "+")
    address = models.GenericIPAddressField()
    seen_at = models.DateTimeField(auto_now=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "address"], name="one_address")]
        default_permissions = ()

    def __str__(self) -> str:
        return self.address
