"""The read-only list of tool calls. Arguments repeat the question, so they are as private."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Case, Q, QuerySet, Value, When
from django.db.models.functions import Now
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from assistant.chat import retrieval, withheld
from assistant.conversations import privacy
from assistant.conversations.records import Choice, Records, Row, asked_by
from assistant.models import McpTool, ToolCall
from assistant.tools import registry

VISITORS = Q(username="")
Outcome = ToolCall.Outcome
RUNNING = "running"
ENDINGS = {RUNNING: _("Running"), **dict(Outcome.choices)}
# A row stores what holds if its process dies, and a periodic job marks it as expired only later.
ENDING = Case(
    When(running_until__gt=Now(), then=Value(RUNNING)),
    When(outcome=Outcome.PENDING, idempotency_key__isnull=False, then=Value(Outcome.UNKNOWN)),
    When(outcome=Outcome.PENDING, expires_at__lte=Now(), then=Value(Outcome.EXPIRED)),
    default="outcome",
)


def _tool_names() -> list[str]:
    served = McpTool.objects.exclude(enabled_at=None).values_list("name", flat=True)
    return sorted({retrieval.SEARCH, *registry.tools, *served})


class Outcomes(Choice):
    title, parameter_name = _("outcome"), "outcome"
    options = {ending: (label, Q(ending=ending)) for ending, label in ENDINGS.items()}


class Tools(Choice):
    title, parameter_name = _("tool"), "tool"

    def __init__(self, *args: Any) -> None:
        self.options = {name: (name, Q(tool=name)) for name in _tool_names()}
        super().__init__(*args)


@admin.register(ToolCall)
class ToolCallAdmin(Records):
    list_display = ["created_at", "caller", "tool", "excerpt", "badge", "duration_ms"]
    list_filter = [asked_by(VISITORS), Outcomes, "sensitive", Tools, "created_at"]
    sortable_by = ["created_at", "duration_ms"]
    search_fields = ["username"]
    search_help_text = _("Finds a user name or a tool.")
    fields = ["created_at", "caller", "tool", "arguments", "sensitive", "badge", "duration_ms"]
    columns = ("time", "user", "tool", "arguments", "summary", "sensitive", "outcome", "ms")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        hidden: Any = withheld.in_admin(request.user)
        if not privacy.reads_staff(request):
            hidden = ~VISITORS | hidden
        return super().get_queryset(request).annotate(hidden=hidden, ending=ENDING)

    def search(self, request: HttpRequest, queryset: QuerySet, words: str) -> QuerySet:
        tools = [name for name in _tool_names() if words.lower() in name]
        users = User.objects.filter(username__icontains=words).values_list("username", flat=True)
        return queryset.filter(Q(username__in=[words, *users[:100]]) | Q(tool__in=tools))

    @admin.display(description=_("user"))
    def caller(self, call: ToolCall) -> str:
        return call.username or str(_("Visitor"))

    @admin.display(description=_("arguments"))
    def excerpt(self, call: ToolCall) -> str:
        if (shown := _details(call)) is None:
            return str(_("Hidden"))
        return format_html('<code dir="ltr">{}</code>', Truncator(shown[0][:200]).chars(80))

    @admin.display(description=_("arguments"))
    def arguments(self, call: ToolCall) -> str:
        if (shown := _details(call)) is None:
            return str(_("Hidden"))
        return format_html('<pre dir="ltr">{}</pre><bdi>{}</bdi>', *shown)

    @admin.display(description=_("outcome"))
    def badge(self, call: Any) -> str:
        return format_html('<span class="badge {}">{}</span>', call.ending, ENDINGS[call.ending])

    def rows(self, request: HttpRequest, keys: Sequence[Any]) -> Iterator[Row]:
        for call in self.get_queryset(request).filter(pk__in=keys):
            what = [call.tool, *(_details(call) or ("", "")), call.sensitive]
            yield call.pk, [call.created_at, call.username, *what, call.ending, call.duration_ms]


def _details(call: Any) -> tuple[str, str] | None:
    return None if call.hidden else (json.dumps(call.args, ensure_ascii=False), call.summary)
