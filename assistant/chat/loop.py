"""The loop: model → tools → model, until it answers, waits for a confirmation or runs out."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from django.conf import settings

from assistant.chat.events import Delta, Reset, Step
from assistant.chat.progress import Exchange
from assistant.gemini import Meter, Reply, Restart, calls_in, request, results_content
from assistant.models import Status
from assistant.service import gemini
from assistant.chat.toolbox import Toolbox

ENDINGS = {"stop": Status.ANSWERED, "cut": Status.TRUNCATED, "blocked": Status.BLOCKED}


async def run(
    exchange: Exchange, system: str, toolbox: Toolbox, meter: Meter
) -> AsyncGenerator[Delta | Reset | Reply | Step]:
    """Carry the exchange on from wherever it stands, and leave how it ended in its status."""
    model = settings.GEMINI_MODEL
    while True:
        if calls := calls_in(exchange.contents[-1]):
            async for step in toolbox.answer(calls, exchange):
                yield step
            if exchange.approval:
                exchange.status = Status.WAITING
                return
            responses = [result.response for result in exchange.results if result]
            exchange.contents.append(results_content(calls, responses))
            exchange.earlier_steps, exchange.results = exchange.steps, []

        exchange.model_calls += 1
        body = request(exchange.contents, system=system, tools=toolbox.declarations, model=model)
        async with aclosing(gemini().stream(model, body, meter)) as stream:
            async for item in stream:
                match item:
                    case str():
                        yield Delta(item)
                    case Restart():
                        yield Reset()
                    case Reply():
                        yield (reply := item)

        if not reply.calls:
            exchange.status = ENDINGS[reply.finish]
            return
        if exchange.model_calls >= toolbox.profile.model_calls:
            exchange.status = Status.HANDED_OFF
            return
        exchange.contents.append(reply.content)
        exchange.results = [None] * len(reply.calls)
