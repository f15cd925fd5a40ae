"""Throttling of sign-in, and the end of a user's sessions and tokens."""

from typing import Any

from axes.backends import AxesStandaloneBackend
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.http import HttpRequest
from knox.models import AuthToken


class Throttle(AxesStandaloneBackend):
    def authenticate(self, request: HttpRequest | None, *args: Any, **kwargs: Any) -> None:
        if request is not None:  # django-axes raises when code checks a password
            super().authenticate(request, *args, **kwargs)


def revoke(users: QuerySet[User]) -> None:
    AuthToken.objects.filter(user__in=users).delete()
    ids = {str(user.pk) for user in users}
    theirs = [s.pk for s in Session.objects.iterator() if s.get_decoded().get(SESSION_KEY) in ids]
    Session.objects.filter(pk__in=theirs).delete()
