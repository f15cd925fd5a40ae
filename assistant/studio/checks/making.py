"""Makes a check from a stored question, expecting what was good of its answer."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from assistant.chat import withheld
from assistant.chat.events import SEARCH
from assistant.conversations import privacy
from assistant.models import Check, Digest, Turn
from assistant.models.checks import ANY, Who
from assistant.studio.checks import records, saving, wording
from knowledge.models import Filing


def readable(request: HttpRequest) -> QuerySet[Turn]:
    """Those whose question this user can open, in a conversation or in a gap."""
    turns = Turn.objects.exclude(question="")
    if not privacy.reads_staff(request):
        turns = turns.filter(conversation__user=None)
    if request.user.has_perm("assistant.view_conversation"):
        return turns
    if request.user.has_perm("assistant.view_gap"):
        return turns.filter(pk__in=Digest.objects.exclude(gap=None).values("turn"))
    return turns.none()


def make(turn: Turn, actor: Any) -> Check:
    """Or find the one that is made already."""
    conversation = turn.conversation
    check = Check(question=turn.question[:4000], turn=turn, author=conversation.user)
    check.assistant_id, check.lang = conversation.assistant_id, conversation.lang
    hidden = Turn.objects.filter(withheld.in_admin(actor), pk=turn.pk).exists()
    check.origins = [] if hidden else turn.origins
    if conversation.user:
        _choose_asker(check, conversation.user, actor)
    if hidden or turn.rating == -1:
        check.source = ANY
    else:
        _expect_the_same(check, turn)
    saving.merge([check], Check.objects.shown_to(actor), update=False)
    return check


def _choose_asker(check: Check, user: Any, actor: Any) -> None:
    """The same person or, for want of their rights, the nearest that the actor may ask as."""
    if records.users_of(actor).filter(pk=user.pk).exists():
        check.asker, check.user = Who.USER, user
        return
    filed = Filing.objects.filter(origin__in=check.origins, collection__restricted=True)
    needed = Q(collections__in=filed.values("collection"))
    needed |= Q(assistants__in=[check.assistant_id])
    check.group = actor.groups.filter(needed, pk__in=user.groups.all()).order_by("pk").first()
    check.asker = Who.GROUP if check.group else Who.STAFF


def _expect_the_same(check: Check, turn: Turn) -> None:
    tools = [*turn.calls.filter(sensitive=True).values_list("tool", flat=True)]
    tools += [step["tool"] for step in turn.steps if step["ok"] and step["tool"] != SEARCH]
    if tools and check.user:
        check.tool = tools[0]
    sourced = Digest.objects.filter(turn=turn, sourced=True).exists()
    if sourced and not turn.conversation.has_files:
        check.source = turn.sources[0]["title"][:500] or ANY
    elif turn.rating == 1 and (turn.offer or wording.refuses(turn.reply)):
        check.declines = True
    elif not tools:
        check.source = ANY
