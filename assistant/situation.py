"""All that a question needs from the database, gathered in one short visit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from rest_framework.exceptions import NotFound

from assistant.chat import approvals, history, spend
from assistant.conversations import threads
from assistant.chat.profiles import Profile
from assistant.chat.question import Message, Question
from assistant.statements import Statement, execute, selection
from knowledge.models import Version
from prompts.assembly import ROWS, Layers


@dataclass(frozen=True)
class Situation:
    profile: Profile
    layers: Layers
    history: Sequence[Message] = ()
    capped: bool = False
    knowledge_version: int = 0


def load(question: Question, profile: Profile) -> Situation:
    user = question.asker.user
    messages: Sequence[Message] = question.history
    if question.conversation:
        if not threads.owned(user).filter(pk=question.conversation).exists():
            raise NotFound()
        if user and not question.approval:
            approvals.decline_pending(question.conversation)
        messages = messages or history.stored(question.conversation, profile.history)
    layers, ((version,),) = execute(*_shared())
    capped = spend.wait(question.asker)
    recent = messages[-profile.history :]
    return Situation(profile, Layers.of(layers), recent, bool(capped), version)


@cache
def _shared() -> tuple[Statement, Statement]:
    return selection(ROWS), selection(Version.objects.values_list("number"))
