"""Conversations in admin: search, read, export and delete."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin import actions
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import F, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from assistant.chat import withheld
from assistant.conversations import answers, privacy, records
from assistant.conversations.records import Choice, Records, Row, asked_by, capped, matching
from assistant.models import Conversation, Digest, Turn
from prompts import languages

DELETED_AT_ONCE = 500  # the confirmation posts a field for each, and Django refuses over 1,000


def _having(**condition: Any) -> Q:
    return Q(pk__in=Digest.objects.filter(**condition).values("conversation"))


class Answers(Choice):
    title, parameter_name = _("answers"), "answers"
    options = {
        "liked": (_("Thumbs up"), _having(rating=1)),
        "disliked": (_("Thumbs down"), _having(rating=-1)),
        "degraded": (_("Degraded"), _having(degraded=True)),
    }


@admin.register(Conversation)
class ConversationAdmin(Records):
    change_form_template = "conversations/conversation.html"
    actions = ["export", "delete_selected"]
    list_display = ["opening", "asker", "language", "updated_at"]
    list_filter = [asked_by(Q(user=None)), Answers, "updated_at"]
    sortable_by = ["updated_at"]
    search_fields = ["title"]
    search_help_text = _("Finds a question, an answer or a user name.")
    columns = (
        *("conversation", "user", "language", "time", "question", "reply", "status", "author"),
        *("rating", "comment", "prompt_version", "first_word_ms", "sources", "tools"),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        conversations = super().get_queryset(request).prefetch_related("user")
        return conversations if privacy.reads_staff(request) else conversations.filter(user=None)

    @admin.display(description=_("conversation"))
    def opening(self, conversation: Conversation) -> str:
        return format_html("<bdi>{}</bdi>", conversation)

    @admin.display(description=_("asked by"))
    def asker(self, conversation: Conversation) -> str:
        return str(conversation.user or _("Visitor"))

    @admin.display(description=_("language"))
    def language(self, conversation: Conversation) -> str:
        return dict(settings.LANGUAGES).get(languages.locale(conversation.lang), "")

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        turns = Paginator(context["original"].turns.defer("paused"), self.list_per_page)
        page: Any = turns.get_page(request.GET.get("page"))
        context |= {"page": page, "turns": privacy.screened(request, page.object_list)}
        return super().render_change_form(request, context, *args, **kwargs)

    def search(self, request: HttpRequest, queryset: QuerySet, words: str) -> QuerySet:
        digests, turns = Digest.objects.all(), Turn.objects.exclude(withheld.in_admin(request.user))
        if queryset.query.where:
            listed = Q(conversation__in=queryset.values("pk"))
            digests, turns = digests.filter(listed), turns.filter(listed)
        asked = matching(request, digests, words, "conversation")
        told = answers.holding(turns, words.split()[: records.WORDS], records.MATCHES + 1)
        users = list(User.objects.filter(username__iexact=words))
        return queryset.filter(Q(pk__in=capped(request, asked, told)) | Q(user__in=users))

    def rows(self, request: HttpRequest, keys: Sequence[Any]) -> Iterator[Row]:
        turns = Turn.objects.filter(conversation__in=keys).order_by("pk")
        turns = turns.annotate(
            asker=F("conversation__user__username"), lang=F("conversation__lang")
        )
        owner = ("conversation_id", "asker", "lang", "created_at")
        cells = attrgetter(*owner, *self.columns[len(owner) : -2])
        for turn in privacy.screened(request, turns.defer("paused")):
            titles = " | ".join(source["title"] for source in turn.sources)
            tools = " ".join(step["tool"] for step in turn.steps)
            yield turn.conversation_id, [*cells(turn), titles, tools]

    @admin.action(description=_("Delete"), permissions=["delete"])
    def delete_selected(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse | None:
        if queryset.count() <= DELETED_AT_ONCE:
            return actions.delete_selected(self, request, queryset)
        messages.error(request, _("Select at most %(count)s.") % {"count": DELETED_AT_ONCE})
        return None

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts, where Django would load and list every turn and tool call."""
        if not isinstance(objs, QuerySet):
            objs = Conversation.objects.filter(pk__in=[each.pk for each in objs])
        counts = {
            self.opts.verbose_name_plural: objs.count(),
            Turn._meta.verbose_name_plural: Turn.objects.filter(conversation__in=objs).count(),
        }
        return [str(each) for each in objs], counts, set(), []

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        # The log outlives the conversation, so it gets the id in place of the first question.
        nameless = [Conversation(pk=each.pk, title=str(each.pk)) for each in queryset]
        return super().log_deletions(request, nameless)  # type: ignore[arg-type]
