"""What the model is told of earlier turns: their text, and nothing else."""

from collections.abc import Sequence
from itertools import dropwhile, groupby
from typing import Any
from uuid import UUID

from assistant.chat import citations
from assistant.models import Status, Turn
from assistant.chat.question import Message

# The other replies are our own notices, which the model would take for its words.
REMEMBERED = (Status.ANSWERED, Status.TRUNCATED, Status.STOPPED, Status.WAITING, Status.QUOTED)


def stored(conversation: UUID, size: int) -> list[Message]:
    turns = Turn.objects.filter(conversation=conversation).order_by("-id")
    rows = turns.values_list("status", "question", "reply", "actions", "sources")[: 2 * size]
    messages: list[Message] = []
    unanswered: list[Message] = []  # the last question, if only a person can answer it now
    for status, question, reply, actions, sources in reversed(list(rows)):
        said = [f"({action['summary']}: {action['outcome']})" for action in actions]
        asked = [Message("user", question or "(spoken)")]
        if status == Status.PERSON:
            said, asked = [f"(A person from the team replied:) {reply}"], unanswered
        elif status in REMEMBERED and reply:
            # The numbers meant that turn's passages.
            said.append(citations.strip(reply, {source["n"] for source in sources}))
        if said:
            messages += [*asked, Message("model", "\n".join(said))]
        unanswered = [] if said else asked
    return messages


def contents(history: Sequence[Message], *parts: dict[str, Any]) -> list[dict[str, Any]]:
    """History then the new turn, as Gemini wants them: the user first, and roles alternating."""
    said = (message for message in history if message.text.strip())
    earlier = dropwhile(lambda message: message.role != "user", said)
    spoken = [(message.role, {"text": message.text}) for message in earlier]
    spoken += [("user", part) for part in parts]
    return [
        {"role": role, "parts": [part for _, part in run]}
        for role, run in groupby(spoken, key=lambda pair: pair[0])
    ]


def context(history: Sequence[Message]) -> str:
    """What a follow-up question leans on."""
    return next((message.text for message in reversed(history) if message.role == "user"), "")
