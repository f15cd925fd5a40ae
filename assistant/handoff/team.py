"""Tells the assignee, or else the team, of each wait, in e-mails that quote no visitor."""

from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from procrastinate.contrib.django import app

from assistant.handoff import mail
from assistant.models import Handoff

BACKEND = "django.contrib.auth.backends.ModelBackend"
GROUP = "Support"
TEAM = "conversation__assistant__team"
# Past this many e-mails in 24 hours, hand-offs are gathered into one e-mail an hour.
PROMPT_EMAILS = 20
LISTED = 20
CLAIM = timedelta(minutes=10)  # far longer than a mail server is waited for


def addresses(team: int | None = None) -> list[str]:
    """Those of an assistant's team, by its group's id, or if it has none, those of the site's."""
    members = User.objects.filter(is_active=True).exclude(email="").values_list("email", flat=True)
    own = members.filter(groups=team) if team else []
    return sorted(set(own or settings.PARLOIR_HANDOFF_EMAILS or members.filter(groups__name=GROUP)))


def helpers() -> QuerySet[User]:
    """Those to whom a hand-off can be assigned."""
    return User.objects.with_perm("assistant.change_handoff", backend=BACKEND).filter(is_staff=True)


def tell() -> None:
    """Call this in the transaction that makes an e-mail due."""
    if settings.EMAIL_URL:
        announce.defer()


@app.task(name="handoff.announce", retry=mail.RETRY)
def announce() -> None:
    """One e-mail to each assignee and each team, for all the waits that they have not heard of."""
    if not settings.EMAIL_URL:
        return
    due = Handoff.objects.filter(_is_due())
    able = helpers().exclude(email="")
    people = list(able.filter(pk__in=due.values("assignee")))
    letters = [(Handoff.objects.filter(assignee=each), [each.email]) for each in people]
    for team in set(due.exclude(assignee__in=people).values_list(TEAM, flat=True)):
        theirs = Handoff.objects.filter(**{TEAM: team}).exclude(assignee__in=able)
        if not _too_soon(theirs, timezone.now()):
            letters.append((theirs, addresses(team)))
    failures = []
    for handoffs, to in letters:
        try:
            _announce(handoffs, to)
        except Exception as error:  # one bad address must not silence the others
            failures.append(error)
    if failures:
        raise failures[0]


def _is_due() -> Q:
    return Q(state=Handoff.State.OPEN, announce_at__lte=timezone.now())


def _announce(handoffs: QuerySet[Handoff], to: list[str]) -> None:
    if not to:
        return
    now = timezone.now()
    # Claimed before sending, against a second job. If this one dies, they fall due again.
    # What is due is tested on the row itself, which PostgreSQL reads again after a wait.
    due = Handoff.objects.filter(_is_due(), pk__in=handoffs.values("pk"))
    if not (count := due.update(announce_at=now + CLAIM, announced_at=now)):
        return
    claimed = Handoff.objects.filter(announced_at=now)
    try:
        listed = claimed.select_related("conversation__user").order_by("waiting_since")[:LISTED]
        with translation.override(settings.LANGUAGE_CODE):
            subject = _("New hand-offs waiting for a person: %(count)d") % {"count": count}
            inbox = _("All hand-offs") + "\n" + mail.link("admin:assistant_handoff_changelist")
            mail.send(subject, [*map(_entry, listed), inbox], to)
    except Exception:
        claimed.exclude(waiting_since=None).update(announce_at=now, announced_at=None)
        raise
    claimed.filter(announce_at=now + CLAIM, state=Handoff.State.OPEN).update(announce_at=None)


@app.periodic(cron="*/5 * * * *")
@app.task(name="handoff.announce_held_back", retry=mail.RETRY)
def announce_held_back(timestamp: int) -> None:
    announce()


def _too_soon(handoffs: QuerySet[Handoff], now: datetime) -> bool:
    recent = handoffs.filter(announced_at__gt=now - timedelta(days=1))
    times = recent.order_by("-announced_at").values_list("announced_at", flat=True).distinct()
    sent = [time for time in times[:PROMPT_EMAILS] if time]
    return len(sent) == PROMPT_EMAILS and now - sent[0] < timedelta(hours=1)


def _entry(handoff: Handoff) -> str:
    page = mail.link("admin:assistant_handoff_change", handoff.pk)
    return f"{handoff} · {handoff.asker} · {handoff.get_reason_display()}\n{page}"
