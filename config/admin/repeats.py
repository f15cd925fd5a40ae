"""Adds a row once, however often the same add form arrives: by a double click, or a reload."""

from typing import Any

from django.contrib import admin
from django.db import connection, models, transaction
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

BUTTONS = {"_save", "_continue", "_addanother"}


class AddsOnce(admin.ModelAdmin):
    """The addition's entry in admin's log holds the post's fingerprint, and commits with it."""

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> Any:
        adding = object_id is None or "_saveasnew" in request.POST
        if not (adding and "csrfmiddlewaretoken" in request.POST):
            return super().changeform_view(request, object_id, *args, **kwargs)
        request.fingerprint = fingerprint = _fingerprint(request)  # type: ignore[attr-defined]
        with transaction.atomic():
            with connection.cursor() as cursor:  # the first may not have committed yet
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [int(fingerprint[:15], 16)])
            if self.has_add_permission(request) and (row := self._added(request, fingerprint)):
                return self.response_add(request, row)
            return super().changeform_view(request, object_id, *args, **kwargs)

    def log_addition(self, request: HttpRequest, obj: models.Model, message: Any) -> Any:
        if isinstance(message, list) and (fingerprint := getattr(request, "fingerprint", "")):
            message = [*message, {"post": fingerprint}]  # the history page shows no unknown key
        return super().log_addition(request, obj, message)

    def _added(self, request: HttpRequest, fingerprint: str) -> models.Model | None:
        own = self.admin_site.get_log_entries(request).filter(user=request.user.pk)
        entry = own.filter(change_message__contains=fingerprint).first()
        return self.model._default_manager.filter(pk=entry.object_id).first() if entry else None


def _fingerprint(request: HttpRequest) -> str:
    """Each drawing of a form has its own CSRF token, so a new form may repeat an old one's text."""
    fields = sorted(each for each in request.POST.lists() if each[0] not in BUTTONS)
    files = [(key, file.name, file.size) for key, sent in request.FILES.lists() for file in sent]
    return salted_hmac(
        __name__, repr([request.path, fields, files]), algorithm="sha256"
    ).hexdigest()[:32]
