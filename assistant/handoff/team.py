"""Tells the team of new hand-offs, in a bounded number of e-mails that quote no visitor."""

from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from procrastinate.contrib.django import app

from assistant.handoff import mail
from assistant.models import Handoff

GROUP = "Support"
# Past this many e-mails in 24 hours, hand-offs are gathered into one e-mail an hour.
PROMPT_EMAILS = 20
LISTED = 20


def addresses() -> list[str]:
    members = User.objects.filter(groups__name=GROUP, is_active=True).exclude(email="")
    found = settings.PARLOIR_HANDOFF_EMAILS or members.values_list("email", flat=True)
    return sorted(set(found))


@app.task(name="handoff.announce", retry=mail.RETRY)
def announce() -> None:
    """One e-mail for all the open hand-offs that the team has not heard of."""
    now = timezone.now()
    if not settings.EMAIL_URL or not (team := addresses()) or _too_soon(now):
        return
    # Claimed before sending, so that neither a second job nor a crash tells of one twice.
    unheard = Handoff.objects.filter(state=Handoff.State.OPEN, announced_at=None)
    if not (count := unheard.update(announced_at=now)):
        return
    claimed = Handoff.objects.filter(announced_at=now)
    try:
        listed = claimed.select_related("conversation__user").order_by("created_at")[:LISTED]
        with translation.override(settings.LANGUAGE_CODE):
            subject = _("New hand-offs waiting for a person: %(count)d") % {"count": count}
            inbox = _("All hand-offs") + "\n" + mail.link("admin:assistant_handoff_changelist")
            mail.send(subject, [*map(_entry, listed), inbox], team)
    except Exception:
        claimed.update(announced_at=None)
        raise


@app.periodic(cron="*/5 * * * *")
@app.task(name="handoff.announce_held_back", retry=mail.RETRY)
def announce_held_back(timestamp: int) -> None:
    announce()


def _too_soon(now: datetime) -> bool:
    recent = Handoff.objects.filter(announced_at__gt=now - timedelta(days=1))
    times = recent.order_by("-announced_at").values_list("announced_at", flat=True).distinct()
    sent = [time for time in times[:PROMPT_EMAILS] if time]
    return len(sent) == PROMPT_EMAILS and now - sent[0] < timedelta(hours=1)


def _entry(handoff: Handoff) -> str:
    page = mail.link("admin:assistant_handoff_change", handoff.pk)
    return f"{handoff} · {handoff.asker} · {handoff.get_reason_display()}\n{page}"
