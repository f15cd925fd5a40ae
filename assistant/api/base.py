"""What every API view does first: identify the caller and count the request."""

from typing import Any

from adrf.views import APIView
from django.db import connection
from django.http import HttpResponse
from rest_framework.exceptions import APIException, NotAuthenticated
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from assistant.api import errors, limits
from assistant.accounts.addresses import client_address
from assistant.api.authentication import BearerAuthentication, CookieAuthentication
from assistant.chat.question import Asker


class View(APIView):
    renderer_classes = [JSONRenderer]
    permission_classes: list[Any] = []
    limit: limits.Limit
    asker: Asker

    def valid(self, shape: type[Serializer]) -> Any:
        return errors.validated(self.request._request, shape)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return JSONRenderer(), JSONRenderer.media_type  # whatever `Accept` says

    def handle_exception(self, exc: Exception) -> HttpResponse:
        return errors.error_response(exc)


class PublicView(View):
    """A cookie or a token changes nothing here."""

    authentication_classes: list[Any] = []
    limit = limits.PUBLIC

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        self.asker = Asker(None, client_address(request._request))
        self.limit.count(request._request, self.asker)


class StaffView(View):
    authentication_classes = [BearerAuthentication, CookieAuthentication]
    limit = limits.STAFF

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        try:
            if not request.user.is_authenticated:
                raise NotAuthenticated()
        except APIException:
            limits.STAFF.count(request._request, Asker(None, client_address(request._request)))
            raise
        finally:
            connection.close()  # or it would be held for as long as the model writes
        self.asker = Asker(request.user)
        self.limit.count(request._request, self.asker)
