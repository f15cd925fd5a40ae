"""Works out one answer, storing nothing: search first, then the loop, or a way to do without."""

import logging
import time
from collections.abc import AsyncIterator
from dataclasses import replace

from django.conf import settings

from assistant.chat import history, links, listening, loop, retrieval
from assistant.chat.attachments import giving
from assistant.chat.events import Delta, Event, Reset, Step, Transcript
from assistant.chat.profiles import Profile
from assistant.chat.progress import Progress
from assistant.chat.question import Question
from assistant.llm import Misconfigured, ModelError, Part, Rejected, Reply, Text
from assistant.llm.transcript import INSTRUCTION
from assistant.models import Status
from assistant.service import chat_model
from prompts import guardrails

logger = logging.getLogger(__name__)


async def answer(
    question: Question, profile: Profile, progress: Progress, search: retrieval.Begun | None = None
) -> AsyncIterator[Event]:
    """Give a new `progress`, or one that was paused. `replies.write` makes the reply from it.

    A caller may begin the `search` itself, while it works out the profile.
    """
    if question.audio and not (profile.capped or chat_model().hears):
        try:
            question = await listening.in_writing(question, progress, profile.assistant)
        except ModelError as error:
            _do_without(error, progress)
            return
        yield Transcript(question.message)
        if not question.message:
            progress.status = Status.SILENT
            return
    quoting = profile.capped or settings.PARLOIR_MODE == "search"
    if not question.approval:
        search = search or retrieval.begin(question, progress.leg.meter, embed=not profile.capped)
        if step := await _open(question, profile, progress, search, quoting):
            yield step
    if quoting:
        quoted = Status.CLOSEST if progress.weak and progress.passages else Status.QUOTED
        progress.status = Status.CAPPED if profile.capped else quoted
        return

    leg, stream, urls = progress.leg, links.StreamFilter(), progress.urls
    preamble = False  # words that came with tool calls stay only until others follow
    try:
        async for event in _converse(question, profile, progress):
            if isinstance(event, Reset) or (preamble and isinstance(event, Delta)):
                preamble, leg.shown, stream = False, [], links.StreamFilter()
                yield Reset()
            match event:
                case Delta():
                    leg.first_word_at = leg.first_word_at or time.monotonic()
                    leg.shown.append(event.text)
                    if text := stream.feed(event.text, urls):
                        yield Delta(text)
                case Reply():
                    preamble = bool(leg.shown)
                    if text := stream.end(urls):
                        yield Delta(text)
                case Step() | Transcript():
                    urls = progress.urls
                    yield event
    except ModelError as error:
        _do_without(error, progress)


async def _converse(question: Question, profile: Profile, progress: Progress) -> listening.Events:
    """A server may only now show that it takes no pictures. It is then asked without them."""
    run, model = listening.run if progress.spoken else loop.run, chat_model(profile.model)
    if question.files:
        guardrail = f"{profile.guardrail}\n\n{guardrails.ATTACHMENTS}".lstrip()
        profile = replace(profile, guardrail=guardrail)
    if not model.sees_images:
        giving.withdraw_pictures(progress)
    while True:
        try:
            async for event in run(question, profile, progress):
                yield event
            return
        except Rejected:
            if model.sees_images or not giving.withdraw_pictures(progress):
                raise


def _do_without(error: ModelError, progress: Progress) -> None:
    # A wrong setting is never passed off as "busy", unless that would hide a booking.
    if isinstance(error, Misconfigured) and not progress.actions:
        raise error
    logger.warning("Answering without the model: %s", error)
    progress.status = Status.REJECTED if isinstance(error, Rejected) else Status.UNAVAILABLE


async def _open(
    question: Question,
    profile: Profile,
    progress: Progress,
    search: retrieval.Begun | None,
    quoting: bool,
) -> Step | None:
    """Write the first messages. Searching now spares the call that would only decide to search."""
    message, found, context = question.message, None, search.context if search else ""
    if search:
        budget = retrieval.budget_left(progress)
        budget = replace(budget, fragments=retrieval.QUOTED) if quoting else budget
        found = await search.finish(profile.access, budget)
    # A model gets the files even with a mere "yes", which may accept its offer to go through them.
    files = question.files if search or not quoting else ()
    excerpts = await (giving.to_quote if quoting else giving.for_model)(files, message, context)
    step, given = None, []
    if found or files:
        step = retrieval.supply(message, found, excerpts, progress)
        progress.earlier_steps.append(step)
        given = retrieval.as_data(step, excerpts)
    if found:
        progress.leg.knowledge_version = found.version
        progress.weak = found.weak and not excerpts.answers
    progress.spoken = bool(question.audio)
    asked: list[Part] = [Text(INSTRUCTION), question.audio] if question.audio else [Text(message)]
    progress.messages = history.then(question.history, *given, *asked)
    return step
