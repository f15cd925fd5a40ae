"""A person's reply: it joins the user's conversation, and is e-mailed."""

from smtplib import SMTPRecipientsRefused

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from procrastinate import JobContext
from procrastinate.contrib.django import app

from assistant.chat import markdown
from assistant.handoff import mail
from assistant.models import Conversation, Delivery, Handoff, Status, Turn
from prompts import languages

State = Delivery.State


def signature(person: User) -> str:
    return (person.get_full_name() or person.get_username())[:300]


def obstacle(handoff: Handoff) -> Delivery.State | None:
    """Why a reply cannot be e-mailed, if that is so."""
    if not settings.EMAIL_URL:
        return State.NO_SERVER
    return None if handoff.address else State.NO_ADDRESS


@transaction.atomic
def reply(handoff: Handoff, person: User, text: str, seen: int) -> Delivery | None:
    """`seen` is the last turn that the person saw: the same text since then is a double submit."""
    # This also locks the conversation, so that two submits take turns.
    Conversation.objects.filter(pk=handoff.conversation_id).update(updated_at=timezone.now())
    said = {"conversation_id": handoff.conversation_id, "status": Status.PERSON, "reply": text}
    if Turn.objects.filter(pk__gt=seen, **said).exists():
        return None
    html = markdown.render(text, urls=set(markdown.urls_in(text)))
    turn = Turn.objects.create(html=html, author=signature(person), **said)
    Handoff.objects.filter(pk=handoff.pk, assignee=None).update(assignee=person)
    state = obstacle(handoff) or State.QUEUED
    delivery = handoff.deliveries.create(turn=turn, address=handoff.address, state=state)
    if state == State.QUEUED:
        deliver.defer(id=delivery.pk)
    return delivery


@app.task(name="handoff.deliver", retry=mail.RETRY, pass_context=True)
def deliver(context: JobContext, id: int) -> None:
    unsent = Delivery.objects.filter(pk=id, state__in=[State.QUEUED, State.RETRYING])
    if not (delivery := unsent.select_related("turn__conversation").first()):
        return
    if not settings.EMAIL_URL:  # unset since the reply was written
        unsent.update(state=State.NO_SERVER)
        return
    try:
        _send(delivery.turn, delivery.address)
    except Exception as error:
        final = _is_permanent(error) or context.job.attempts == mail.RETRY.max_attempts
        unsent.update(state=State.FAILED if final else State.RETRYING, error=_cause(error))
        if not final:
            raise
    else:
        unsent.update(state=State.SENT, error="")


def _send(turn: Turn, address: str) -> None:
    # It quotes nothing that the user wrote: anyone can type a stranger's address into the form.
    conversation = turn.conversation
    with translation.override(languages.locale(conversation.lang)):
        opening = _("You asked our assistant for help. %(name)s replied:") % {"name": turn.author}
        ending = _("To answer, go back to the conversation.")
        if conversation.user_id and settings.PARLOIR_URL:
            ending += "\n" + mail.link("chat", conversation.pk)
        mail.send(_("A reply to your question"), [opening, turn.reply, ending], [address])


def _is_permanent(error: Exception) -> bool:
    if isinstance(error, SMTPRecipientsRefused):
        return all(code >= 500 for code, _words in error.recipients.values())
    return isinstance(error, ValueError)  # an address that cannot be written in a header


def _cause(error: Exception) -> str:
    if isinstance(error, SMTPRecipientsRefused):
        ((code, words),) = error.recipients.values()
        return f"{code} {words.decode(errors='replace')}"
    return str(error)
