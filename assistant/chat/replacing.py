"""A question that takes the place of the last one: an edit, or a wish for another answer."""

from django.db.models import Q
from django.utils.translation import gettext as _

from assistant.chat.errors import Irreplaceable
from assistant.models import Conversation, Digest, Handoff, Status, ToolCall, Turn

Outcome = ToolCall.Outcome
WITH_A_PERSON = (Status.PERSON, Status.FORWARDED, Status.HANDED_OFF)


def replaceable(conversation: Conversation, id: int, *, locked: bool = False) -> Turn:
    """The turn, if it may go. Until `locked`, a card may wait: the new question declines it."""
    turns = conversation.turns.defer("paused")
    turn = (turns.select_for_update() if locked else turns).last()
    if turn is None or turn.pk != id or turn.writing:
        raise Irreplaceable(_("This conversation has moved on. Reload the page."))
    harmless = Q(sensitive=False) | Q(outcome__in=[Outcome.DECLINED, Outcome.EXPIRED])
    if not locked:
        harmless |= Q(outcome=Outcome.PENDING, idempotency_key=None)
    handed_over = Handoff.objects.filter(
        Q(state=Handoff.State.OPEN) | Q(closed_at__gte=turn.created_at), conversation=conversation
    )
    if turn.status in WITH_A_PERSON or handed_over.exists() or turn.calls.exclude(harmless):
        raise Irreplaceable(
            _("This question led to an action or went to a person, so it cannot be replaced.")
        )
    return turn


def replace(old: Turn, new: Turn) -> bool:
    """The question counts once, as its new answer turns out. Its calls stay in the audit list.

    False if the old turn stays: a rating is sent to be read, with the answer that it is about.
    """
    if old.attachments:  # the files are the conversation's, and stay
        new.attachments = [*dict.fromkeys([*old.attachments, *new.attachments])]
        Turn.objects.filter(pk=new.pk).update(attachments=new.attachments)
    if old.rating:
        return False
    Digest.objects.filter(turn=old).update(turn=new)
    old.calls.filter(sensitive=False).update(turn=new)  # sensitive ones outlive any turn
    old.delete()
    return True
