"""What the API's views share."""

from functools import cache, cached_property
from typing import Any

from adrf.views import APIView
from django.db import connection
from django.db.models import QuerySet
from rest_framework import views
from rest_framework.exceptions import APIException, Throttled
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from assistant.accounts.addresses import client_address
from assistant.api import limits, origins
from assistant.chat.question import Asker
from assistant.conversations import threads
from assistant.models import Assistant, Conversation


class View(APIView):
    """For staff, as the settings say, unless it is also a `PublicView`."""

    limit = limits.STAFF

    @cached_property
    def asker(self) -> Asker:
        user = self.request.user
        address, site = client_address(self.request), origins.site_of(self.request)
        return Asker(user if user.is_authenticated else None, address, site)

    def conversations(self) -> QuerySet[Conversation]:
        """The asker's. Another site reaches only those of the assistants that it may show."""
        owned, site = threads.owned(self.asker.user), self.asker.site
        return owned.filter(assistant__in=Assistant.objects.shown_on(site)) if site else owned

    @property
    def default_response_headers(self) -> dict[str, str]:
        return super().default_response_headers | {"Cache-Control": "no-store"}

    def check_throttles(self, request: Request) -> None:
        # adrf's own goes to the event loop and back, even with no async throttle.
        views.APIView.check_throttles(self, request)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        try:
            super().initial(request, *args, **kwargs)
        except APIException as refusal:
            if not isinstance(refusal, Throttled):
                self.check_throttles(request)  # DRF would not count a caller that it turns away
            raise
        finally:
            if self.view_is_async:
                connection.close()  # or it would be held for as long as the model writes


class PublicView(View):
    """A cookie or a token changes nothing here."""

    authentication_classes: list[Any] = []
    permission_classes = [AllowAny]
    limit = limits.PUBLIC


def validated(request: Request, shape: type[Serializer]) -> Any:
    return _serializer(shape).run_validation(request.data)


@cache
def _serializer(shape: type[Serializer]) -> Serializer:
    return shape()  # building one costs more than using it, and `run_validation` keeps no state
