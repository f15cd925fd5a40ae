"""A client that lost its connection may send a question again. Its key has it stored once."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import NAMESPACE_OID, UUID, uuid5

from django.db import IntegrityError, transaction

from assistant.chat.errors import Repeated
from assistant.chat.question import Question
from assistant.models import Turn


def key_of(question: Question) -> UUID | None:
    """One user's key never finds another's turn.

    Visitors cannot be told apart, so a key that is badly chosen also takes the same words.
    """
    owner = question.asker.user.pk if question.asker.user else question.message
    return uuid5(NAMESPACE_OID, repr((owner, question.key))) if question.key else None


def refuse_repeat(question: Question) -> None:
    if key := key_of(question):
        for conversation in Turn.objects.filter(key=key).values_list("conversation", flat=True):
            raise Repeated(conversation)


@contextmanager
def once(question: Question) -> Iterator[None]:
    """The transaction that stores it, which the same question may be racing."""
    try:
        with transaction.atomic():
            yield
    except IntegrityError:
        refuse_repeat(question)
        raise
