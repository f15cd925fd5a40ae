"""A draft for a person to edit. It draws only on what both they and the asker may read."""

from dataclasses import asdict, dataclass
from itertools import takewhile
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core import signing

from assistant.chat import assistants, citations, history, offers, replies, retrieval, spend, topics
from assistant.chat.answer import answer
from assistant.chat.errors import Closed
from assistant.chat.profiles import Profile
from assistant.chat.progress import Progress
from assistant.chat.question import Asker, Question
from assistant.chat.withheld import from_model, from_owner
from assistant.database import wait_for
from assistant.llm import Message
from assistant.models import Handoff, Status, Turn
from assistant.service import chat_model
from knowledge.access import Access
from prompts import guardrails

TURNS = 20


@dataclass(frozen=True)
class Basis:
    """What a draft rests on. It goes to the browser with the form, signed, and joins the reply."""

    sources: list[dict[str, Any]]
    origins: list[int]

    def dump(self, handoff: Handoff) -> str:
        return signing.dumps(asdict(self), salt=_salt(handoff), compress=True)

    @classmethod
    def load(cls, signed: str, handoff: Handoff) -> "Basis":
        try:
            return cls(**signing.loads(signed, salt=_salt(handoff)))
        except signing.BadSignature:
            return cls([], [])


def draft(handoff: Handoff, helper: User) -> tuple[str, Basis]:
    """Its text is empty if there is nothing to answer, or nothing to answer with."""
    asker = handoff.conversation.user
    if not (setup := assistants.by_id(asker, handoff.conversation.assistant_id)):
        raise Closed
    readable = Access.of(helper, setup.collections).collections
    # No tools: they would act, and read, as someone who has not asked for it.
    profile = Profile(
        Access.of(asker, readable),
        setup.layers,
        settings.PARLOIR_MODEL_CALLS_PUBLIC,
        capped=False,
        guardrail=guardrails.DRAFT,
        model=setup.assistant.model,
        assistant=setup.assistant.pk,
    )
    question, progress = _question(handoff, helper, setup.collections), Progress()
    if question.message:
        wait_for(_answer, question, profile, progress)
    written = replies.write(progress)
    quoted = "\n\n".join(map(replies.quotation, written.sources))
    sources = [asdict(source) for source in written.sources]
    basis = Basis(sources, sorted({*question.origins, *progress.origins}))
    # Without words of the model's, the reply is one of the chat's own notices.
    worded = progress.status not in replies.NOTICES and offers.unmarked("".join(progress.leg.shown))
    return written.reply if worded else quoted, basis


async def _answer(question: Question, profile: Profile, progress: Progress) -> None:
    model = chat_model(profile.model).name
    async with spend.metered(
        question.asker, model, "draft", profile.assistant
    ) as progress.leg.meter:
        async for _event in answer(question, profile, progress):
            pass


def _question(handoff: Handoff, helper: User, within: frozenset[int] | None) -> Question:
    """What the user has sent to the team since its last reply, or else their last question."""
    hidden: Any = from_model(handoff.conversation.user, within) | from_owner(helper)
    turns: list[Any] = list(handoff.turns().annotate(hidden=hidden).reverse()[:TURNS])
    asking = [turn for turn in turns if _asks(turn)]
    latest = takewhile(lambda turn: turn.status == Status.FORWARDED, turns)
    asked = [turn for turn in latest if turn in asking] or asking[:1]
    message = "\n".join(turn.question for turn in reversed(asked))[-retrieval.MAX_QUERY :]
    past = [turn for turn in reversed(turns) if turn not in asked]
    messages = []
    for turn in past:
        messages.append(Message.of("user", turn.question))
        if turn.status in {*history.REMEMBERED, Status.PERSON} and not turn.hidden:
            cited = {source["n"] for source in turn.sources}
            messages.append(Message.of("model", citations.strip(turn.reply, cited)))
    origins = [origin for turn in past if not turn.hidden for origin in turn.origins]
    said = [each for each in messages if each.text]
    lang = handoff.conversation.lang
    return Question(Asker(helper), lang, message, history=said, origins=origins, auto=True)


def _asks(turn: Turn) -> bool:
    topic = topics.normalise(turn.question)
    only_a_person = offers.is_request(turn.question) and len(topic.split()) < 9
    return bool(topic) and not (topics.is_small_talk(topic) or only_a_person)


def _salt(handoff: Handoff) -> str:
    return f"parloir.draft.{handoff.pk}"
