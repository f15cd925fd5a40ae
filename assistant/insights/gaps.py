"""Knowledge gaps: the questions most often left unanswered, and the form that answers one."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from assistant.conversations import privacy
from assistant.conversations.by_assistant import by_assistant
from assistant.conversations.records import Choice, Records, Row, asked_by, capped, matching
from assistant.insights import grouping
from assistant.models import Assistant, Digest, Gap, Turn
from knowledge.admin import DocumentAdmin
from knowledge.models import Audience, Document

EXAMPLES = 10
TITLE_LENGTH = 200


def _with_questions(gaps: Iterable[Gap]) -> list[Gap]:
    """Give each gap its latest wording. Gaps store no text, so none outlives its conversation."""
    gaps = list(gaps)
    last = Digest.objects.filter(gap=OuterRef("pk")).order_by("-pk").values("turn__question")[:1]
    rows = Gap.objects.filter(pk__in=[gap.pk for gap in gaps])
    found = {pk: rest for pk, *rest in rows.values_list("pk", Subquery(last), grouping.latest())}
    for gap in gaps:
        question, topics = found.get(gap.pk, ("", []))
        gap.question, gap.subject = question or "", grouping.subject(topics)
    return gaps


def _close(gaps: QuerySet[Gap], state: Gap.State) -> int:
    return gaps.update(state=state, closed_at=timezone.now())


def _may_answer(request: HttpRequest) -> bool:
    return request.user.has_perms(["assistant.change_gap", "knowledge.add_document"])


class State(Choice):
    title, parameter_name = _("state"), "state"
    options = {state.value: (state.label, Q(state=state)) for state in Gap.State}

    def value(self) -> str:
        return super().value() or Gap.State.OPEN

    def choices(self, changelist: Any) -> Iterator[Any]:
        _all, *states = super().choices(changelist)
        yield from states


class GapList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        _with_questions(self.result_list)


@admin.register(Gap)
class GapAdmin(Records):
    change_form_template = "insights/gap.html"
    actions = ["dismiss", "reopen", "export"]
    list_display = ["wording", "asker", "asked", "disliked", "last_day"]
    list_filter = [State, asked_by(Q(staff=False)), by_assistant(Gap.asked_of)]
    search_fields = ["pk"]
    search_help_text = _("Questions that got no sourced answer, or a thumbs down.")
    columns = ("question", "staff", "asked", "thumbs_down", "last_asked", "state")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Gap]:
        return privacy.readable(request, super().get_queryset(request))

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return GapList

    def get_list_display(self, request: HttpRequest) -> Any:
        return [*self.list_display, "answer"] if _may_answer(request) else self.list_display

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_close_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("assistant.change_gap")

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        [gap] = _with_questions([context["original"]])
        latest = Digest.objects.filter(gap=gap).order_by("-pk").values("pk")[:EXAMPLES]
        turns = Turn.objects.filter(pk__in=latest).defer("paused").order_by("-pk")
        context |= {
            "turns": privacy.screened(request, turns),
            "answer": self.answer(gap) if _may_answer(request) else "",
            "may_close": self.has_close_permission(request),
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def search(self, request: HttpRequest, queryset: QuerySet, words: str) -> QuerySet:
        digests = Digest.objects.filter(gap__in=queryset.values("pk"))
        return queryset.filter(pk__in=capped(request, matching(request, digests, words, "gap")))

    def rows(self, request: HttpRequest, keys: Sequence[Any]) -> Iterator[Row]:
        for gap in _with_questions(Gap.objects.filter(pk__in=keys)):
            yield gap.pk, [gap.question, gap.staff, gap.asked, gap.disliked, gap.last_at, gap.state]

    @admin.display(description=_("question"))
    def wording(self, gap: Gap) -> str:
        question = format_html("<bdi>{}</bdi>", Truncator(gap.question[:200]).chars(140))
        if not gap.subject:
            return question
        return format_html('<bdi class="badge none">{}</bdi> {}', gap.subject, question)

    @admin.display(description=_("asked by"))
    def asker(self, gap: Gap) -> str:
        return str(_("Staff") if gap.staff else _("Visitors"))

    @admin.display(description=_("last asked"), ordering="last_at")
    def last_day(self, gap: Gap) -> str:
        return date_format(timezone.localtime(gap.last_at), "SHORT_DATE_FORMAT")

    @admin.display(description=_("answer"))
    def answer(self, gap: Gap) -> str:
        url = f"{reverse('admin:knowledge_document_add')}?gap={gap.pk}"
        return format_html('<a class="button" href="{}">{}</a>', url, _("Write the answer"))

    @admin.action(description=_("Dismiss"), permissions=["close"])
    def dismiss(self, request: HttpRequest, queryset: QuerySet[Gap]) -> None:
        count = _close(queryset, Gap.State.DISMISSED)
        self.message_user(request, _("Gaps dismissed: %(count)s.") % {"count": count})

    @admin.action(description=_("Reopen"), permissions=["close"])
    def reopen(self, request: HttpRequest, queryset: QuerySet[Gap]) -> None:
        count = queryset.update(state=Gap.State.OPEN)
        self.message_user(request, _("Gaps reopened: %(count)s.") % {"count": count})


admin.site.unregister(Document)


@admin.register(Document)
class GapDocumentAdmin(DocumentAdmin):
    """“Write the answer”: a new document's form, prefilled from the gap that saving closes."""

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        initial = super().get_changeform_initial_data(request)
        if gap := _gap(request):
            [gap] = _with_questions([gap])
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
        if _reaches(obj, gap):
            _close(Gap.objects.filter(pk=gap.pk), Gap.State.ANSWERED)
            messages.success(request, _("The gap is closed."))
        else:
            messages.warning(request, _("The gap stays open: those who asked cannot see this."))
        return redirect("admin:assistant_gap_changelist") if "_save" in request.POST else response


def _reaches(answer: Document, gap: Gap) -> bool:
    """Whether all who asked, and each assistant that they asked, may read it."""
    asked = Assistant.objects.filter(pk__in=Digest.objects.filter(gap=gap).values("assistant"))
    blind = asked.filter(all_collections=False).exclude(collections=answer.collection)
    seen = not answer.collection.restricted if gap.staff else answer.audience == Audience.PUBLIC
    return answer.enabled and seen and not blind.exists()


def _gap(request: HttpRequest) -> Gap | None:
    """The gap named in the address. If it is gone, the form adds an ordinary document."""
    key = request.GET.get("gap", "")
    if not (key.isdecimal() and len(key) < 20 and _may_answer(request)):
        return None
    return privacy.readable(request, Gap.objects.filter(pk=int(key))).first()
