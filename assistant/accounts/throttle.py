"""Slows password guesses, whether at one name from one address or spread over many."""

import math
from datetime import timedelta
from ipaddress import ip_network
from typing import Any

from axes.backends import AxesStandaloneBackend
from axes.handlers.database import AxesDatabaseHandler
from axes.helpers import get_client_username
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from assistant.accounts.addresses import client_address
from assistant.models import UsualAddress

SPREAD_LIMIT = 20  # failures for one name anywhere, or from one network for any name
USUAL_FOR = timedelta(days=90)


class Throttle(AxesStandaloneBackend):
    def authenticate(self, request: HttpRequest | None, *args: Any, **kwargs: Any) -> None:
        if request is not None:  # django-axes raises when code checks a password
            super().authenticate(request, *args, **kwargs)


class Handler(AxesDatabaseHandler):
    def is_locked(self, request: HttpRequest, credentials: Any = None) -> bool:
        return _wait(request, credentials) > 0

    def user_logged_in(self, sender: Any, request: HttpRequest, user: User, **kwargs: Any) -> None:
        super().user_logged_in(sender, request, user, **kwargs)
        remember(request, user)


def remember(request: HttpRequest, user: User) -> None:
    """The user has proved who they are from this address."""
    UsualAddress.objects.filter(seen_at__lt=timezone.now() - USUAL_FOR).delete()
    UsualAddress.objects.update_or_create(user=user, address=client_address(request))


def locked_out(request: HttpRequest, response: HttpResponse, credentials: Any) -> HttpResponse:
    return too_many(request, _wait(request, credentials), locked_out=True)


def too_many(request: HttpRequest, seconds: float, *, locked_out: bool = False) -> HttpResponse:
    seconds = max(1, math.ceil(seconds))
    page = {"minutes": math.ceil(seconds / 60), "reset_helps": locked_out and settings.EMAIL_URL}
    response = render(request, "accounts/too_many.html", page, status=429)
    response["Retry-After"] = seconds
    return response


def _wait(request: HttpRequest, credentials: Any) -> float:
    """Seconds until this name may be tried from this address."""
    name, address = get_client_username(request, credentials), client_address(request)
    limits = [(Q(username=name, ip_address=address), settings.AXES_FAILURE_LIMIT)]
    # Others' failures do not count at a usual address, or anyone could lock anyone out.
    usual = UsualAddress.objects.filter(seen_at__gte=timezone.now() - USUAL_FOR)
    if not usual.filter(user__username=name, address=address).exists():
        network = ip_network(f"{address}/48" if ":" in address else address, strict=False)
        nearby = Q(ip_address__range=(str(network[0]), str(network[-1])))
        limits += [(Q(username=name), SPREAD_LIMIT), (nearby, SPREAD_LIMIT)]
    return max(_until_below(limit, attempts) for attempts, limit in limits)


def _until_below(limit: int, attempts: Q) -> float:
    since = timezone.now() - settings.AXES_COOLOFF_TIME
    recent = AccessAttempt.objects.filter(attempts, attempt_time__gt=since)
    latest = recent.order_by("-attempt_time").values_list("attempt_time", "failures_since_start")
    total = 0
    for time, failures in latest[:limit]:
        if (total := total + failures) >= limit:
            return (time - since).total_seconds()
    return 0
