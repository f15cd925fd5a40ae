"""While a person has the conversation, its messages go to them, and no model answers."""

from collections.abc import AsyncIterator
from dataclasses import replace
from html import escape

from django.db import transaction
from django.dispatch import Signal
from django.utils.translation import gettext as _

from assistant.chat import listening, replies, turns
from assistant.chat.errors import NotAttached, Unable
from assistant.chat.events import Delta, Event, Start, Transcript
from assistant.chat.progress import Progress
from assistant.chat.question import Question
from assistant.database import visit
from assistant.models import Conversation, Status, Turn

# Sent with `turn` when a user has written in a conversation that is handed over.
written = Signal()


async def forward(question: Question, conversation: Conversation) -> AsyncIterator[Event]:
    """The usual events. Their reply is only a receipt, and is not stored."""
    if question.attachments:  # only a model is ever shown one
        raise NotAttached(_("Our team cannot open files here. Remove them, and send text."))
    spoken = bool(question.audio)
    if spoken:
        question = await listening.in_writing(question, Progress(), conversation.assistant_id)
        if not question.message:
            raise Unable(replies.NOTICES[Status.SILENT])
    turn = await visit(store, question, conversation, spoken=spoken)
    receipt = _("Sent to our team.")
    yield Start(str(conversation.pk), turn.pk)
    if spoken:
        yield Transcript(question.message)
    yield Delta(receipt)
    yield replace(turns.as_answer(turn), reply=receipt, html=f"<p>{escape(receipt)}</p>\n")


@transaction.atomic
def store(question: Question, conversation: Conversation, *, spoken: bool = False) -> Turn:
    turn = turns.begin(question, conversation)
    turn.status, turn.spoken = Status.FORWARDED, spoken
    turn.save(update_fields=["status", "spoken"])
    written.send(Turn, turn=turn)
    return turn
