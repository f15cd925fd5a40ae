"""“Write the answer”: knowledge's page for a new document, prefilled from a gap that it closes."""

from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from assistant.conversations import privacy
from assistant.insights import gaps
from assistant.models import Gap
from knowledge.admin import DocumentAdmin
from knowledge.models import Audience, Document

TITLE_LENGTH = 200

admin.site.unregister(Document)


@admin.register(Document)
class AnsweringAdmin(DocumentAdmin):
    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        initial = super().get_changeform_initial_data(request)
        if gap := _gap(request):
            [gap] = gaps.with_questions([gap])
            public = not gap.staff and request.user.has_perm("knowledge.publish_document")
            initial["title"] = " ".join(gap.question.split())[:TITLE_LENGTH]
            initial["audience"] = Audience.PUBLIC if public else Audience.STAFF
        return initial

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, *args, **kwargs)
        if obj is None and (gap := _gap(request)) and gap.staff:
            audience: Any = form.base_fields["audience"]
            audience.choices = [(Audience.STAFF, Audience.STAFF.label)]
            audience.help_text = _("A staff member asked this. Remove anything personal.")
        return form

    def response_add(self, request: HttpRequest, obj: Document, *args: Any) -> HttpResponse:
        response = super().response_add(request, obj, *args)
        if not (gap := _gap(request)):
            return response
        if obj.enabled and (gap.staff or obj.audience == Audience.PUBLIC):
            gaps.close(Gap.objects.filter(pk=gap.pk), Gap.State.ANSWERED)
            messages.success(request, _("The gap is closed."))
        else:
            messages.warning(request, _("The gap stays open: those who asked cannot see this."))
        return redirect("admin:assistant_gap_changelist") if "_save" in request.POST else response


def _gap(request: HttpRequest) -> Gap | None:
    """The gap named in the address. If it is gone, the form still works, and nothing is lost."""
    key = request.GET.get("gap", "")
    if not (key.isdecimal() and len(key) < 20 and gaps.may_answer(request)):
        return None
    return privacy.readable(request, Gap.objects.filter(pk=int(key))).first()
