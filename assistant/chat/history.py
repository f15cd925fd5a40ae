"""What the model is told of earlier turns: their text, and nothing else."""

from collections.abc import Sequence
from itertools import dropwhile, groupby
from uuid import UUID

from assistant.chat import citations
from assistant.chat.question import Question
from assistant.llm import Message, Part
from assistant.models import Status, Turn

STAFF_MESSAGES, VISITOR_MESSAGES = 20, 6
# The other replies are our own notices, which the model would take for its words.
REMEMBERED = (Status.ANSWERED, Status.TRUNCATED, Status.STOPPED, Status.WAITING, Status.QUOTED)


def recent(question: Question) -> Sequence[Message]:
    """The end of the client's own history, or else of the stored one."""
    size = STAFF_MESSAGES if question.asker.user else VISITOR_MESSAGES
    if question.history or question.approval or not question.conversation:
        return question.history[-size:]
    return _stored(question.conversation, size)[-size:]


def then(history: Sequence[Message], *parts: Part) -> list[Message]:
    """History, then the user's new parts: the user comes first, and the roles alternate."""
    said = (message for message in history if message.text.strip())
    messages = [*dropwhile(lambda message: message.role != "user", said), Message("user", parts)]
    return [
        Message(role, [part for message in run for part in message.parts])
        for role, run in groupby(messages, lambda message: message.role)
    ]


def context(history: Sequence[Message]) -> str:
    """What a follow-up question leans on."""
    return next((message.text for message in reversed(history) if message.role == "user"), "")


def _stored(conversation: UUID, size: int) -> list[Message]:
    turns = Turn.objects.filter(conversation=conversation).order_by("-id")
    rows = turns.values_list("status", "question", "reply", "actions", "sources")[: 2 * size]
    messages: list[Message] = []
    unanswered: list[Message] = []  # the last question, if only a person can answer it now
    for status, question, reply, actions, sources in reversed(list(rows)):
        said = [f"({action['summary']}: {action['outcome']})" for action in actions]
        asked = [Message.of("user", question or "(spoken)")]
        if status == Status.PERSON:
            said, asked = [f"(A person from the team replied:) {reply}"], unanswered
        elif status in REMEMBERED and reply:
            # The numbers meant that turn's passages.
            said.append(citations.strip(reply, {source["n"] for source in sources}))
        if said:
            messages += [*asked, Message.of("model", "\n".join(said))]
        unanswered = [] if said else asked
    return messages
