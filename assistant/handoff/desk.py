"""One hand-off's page in admin: the transcript, and what its buttons do."""

import logging
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from assistant.chat.errors import Capped, Closed
from assistant.conversations import privacy, retention
from assistant.handoff import drafting, opening, replying, team
from assistant.handoff.forms import HandoffForm
from assistant.llm import Misconfigured
from assistant.models import Handoff, Status

logger = logging.getLogger(__name__)

PAGE_SIZE = 50


def context(request: HttpRequest, handoff: Handoff) -> dict[str, Any]:
    assert isinstance(request.user, User)
    # From the end, so that the first page holds the latest turns.
    page: Any = Paginator(handoff.turns().reverse(), PAGE_SIZE).get_page(request.GET.get("page"))
    turns = privacy.screened(request, page.object_list)[::-1]
    return {
        "handoff": handoff,
        "page": page,
        "turns": turns,
        "seen": turns[-1].pk if turns else 0,
        "deliveries": handoff.deliveries.all()[:PAGE_SIZE],
        "obstacle": replying.obstacle(handoff),
        "signature": replying.signature(request.user),
        "deleted_on": retention.deadline(handoff),
    }


def act(request: HttpRequest, handoff: Handoff, data: dict[str, Any]) -> list[str]:
    """Do what the button says, and list what was done."""
    action, done = data["action"], []
    if action.startswith("reply") and _reply(request, handoff, data):
        done.append(_("Reply added to the conversation."))
    if action.endswith("close") and _close(request, handoff, data["seen"]):
        done.append(_("Closed."))
    if action == "assign":
        assign(request, Handoff.objects.filter(pk=handoff.pk), data["assignee"])
        done.append(_("Assigned to: %(name)s.") % {"name": data["assignee"] or _("Nobody")})
    if action == "reopen" and opening.undo_close(handoff):
        done.append(_("Reopened."))
    elif action == "reopen":
        messages.warning(request, _("The user has written since. Only they can reopen it."))
    return done


def assign(request: HttpRequest, handoffs: QuerySet[Handoff], person: User | None) -> None:
    """Someone who is given a wait is told of it, unless they took it themselves."""
    if person and person != request.user:
        given = handoffs.exclude(assignee=person).exclude(waiting_since=None)
        if given.update(announce_at=timezone.now()):
            team.tell()
    handoffs.update(assignee=person, revision=F("revision") + 1)


def mark_read(handoff: Handoff) -> None:
    """Unless more has come since `handoff` was read from the database."""
    if handoff.new or handoff.unread:
        Handoff.objects.filter(pk=handoff.pk, revision=handoff.revision).update(new=False, unread=0)


def add_draft(request: HttpRequest, form: HandoffForm) -> None:
    """It goes below whatever has been typed, and nowhere else."""
    assert isinstance(request.user, User)
    try:
        text, basis = drafting.draft(form.handoff, request.user)
    except Capped:
        messages.warning(request, _("The usage limit is reached."))
    except Closed:
        messages.warning(request, _("No draft could be written."))
    except Misconfigured:
        messages.error(
            request, _("The assistant is not set up correctly. The server's log says why.")
        )
        logger.exception("No draft could be written.")
    else:
        if text:
            form.add(text, basis.dump(form.handoff))
        else:
            messages.warning(request, _("No draft could be written."))


def _reply(request: HttpRequest, handoff: Handoff, data: dict[str, Any]) -> bool:
    assert isinstance(request.user, User)
    others = handoff.turns().filter(pk__gt=data["seen"], status=Status.PERSON)
    if others.exclude(author=replying.signature(request.user)).exists():
        messages.warning(request, _("Someone else replied while you were writing."))
    basis = drafting.Basis.load(data["basis"], handoff)
    site = request.build_absolute_uri("/").removesuffix("/")
    delivery = replying.reply(handoff, request.user, data["text"], data["seen"], basis, site)
    if delivery is None:
        messages.info(request, _("This reply is already in the conversation."))
    elif delivery.state != delivery.State.QUEUED:
        messages.warning(request, str(delivery))
    return delivery is not None


def _close(request: HttpRequest, handoff: Handoff, seen: int) -> bool:
    if replying.unseen(handoff, seen):
        messages.warning(request, _("Not closed: there are newer messages to read."))
        return False
    return bool(opening.close(Handoff.objects.filter(pk=handoff.pk)))
