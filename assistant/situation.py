"""All that a question needs from the database, gathered in one short visit."""

from collections.abc import Sequence
from dataclasses import dataclass

from rest_framework.exceptions import NotFound

from assistant import approvals, conversations, history, profiles, spend
from assistant.profiles import Profile
from assistant.question import Message, Question
from knowledge.models import Version
from prompts.assembly import Layers, live_layers


@dataclass(frozen=True)
class Situation:
    profile: Profile
    layers: Layers
    history: Sequence[Message] = ()
    capped: bool = False
    knowledge_version: int = 0


def load(question: Question) -> Situation:
    user = question.asker.user
    profile = profiles.staff(user) if user else profiles.visitor()
    messages: Sequence[Message] = question.history
    if question.conversation:
        if not conversations.owned(user).filter(pk=question.conversation).exists():
            raise NotFound()
        if user and not question.approval:
            approvals.decline_pending(question.conversation)
        messages = messages or history.stored(question.conversation, profile.history)
    return Situation(
        profile,
        live_layers(),
        messages[-profile.history :],
        spend.is_capped(question.asker),
        Version.objects.values_list("number", flat=True).get(),
    )
