"""Django's handler for the API, without the threads that its middleware costs under ASGI."""

from itertools import cycle
from typing import Any

from asgiref.sync import SyncToAsync, ThreadSensitiveContext
from corsheaders.middleware import CorsMiddleware
from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponseBase
from django.middleware.clickjacking import XFrameOptionsMiddleware
from django.middleware.common import CommonMiddleware
from django.middleware.locale import LocaleMiddleware
from django.middleware.security import SecurityMiddleware

# Django would start a thread for each request, and park it for as long as the model writes.
_threads = cycle([ThreadSensitiveContext() for _ in range(4)])


class ApiHandler(ASGIHandler):
    """Runs on the event loop the hooks that never wait. Django gives each one a thread hop.

    The API checks CSRF itself, and only reads sessions, so nothing has to save them.
    """

    def load_middleware(self, is_async: bool = True) -> None:
        self._view_middleware: list[Any] = []
        self._template_response_middleware: list[Any] = []
        self._exception_middleware: list[Any] = []
        self._view: Any = convert_exception_to_response(self._get_response_async)  # type: ignore[attr-defined]
        both = [SecurityMiddleware, LocaleMiddleware, CommonMiddleware]
        before: list[Any] = [*both, SessionMiddleware, AuthenticationMiddleware]
        after: list[Any] = [*both, XFrameOptionsMiddleware]
        self._before = [middleware(self._view).process_request for middleware in before]
        self._after = [middleware(self._view).process_response for middleware in reversed(after)]
        self._middleware_chain = CorsMiddleware(convert_exception_to_response(self._respond))  # type: ignore[arg-type]

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        token = SyncToAsync.thread_sensitive_context.set(next(_threads))
        try:
            await self.handle(scope, receive, send)
        finally:
            SyncToAsync.thread_sensitive_context.reset(token)

    async def _respond(self, request: HttpRequest) -> HttpResponseBase:
        for hook in self._before:
            if redirect := hook(request):
                return redirect
        response = await self._view(request)
        for hook in self._after:
            response = hook(request, response)
        return response
