"""A peer's text as Parloir's events, and as one saved turn."""

import os
import uuid
from importlib import import_module

from assistant.chat import turns
from assistant.chat.events import Delta, Start
from assistant.database import visit
from benchmarks.peers import work

peer = import_module(f"benchmarks.peers.{os.environ['PEER']}")
SEARCH_FIRST, SIGNATURE = os.environ["FORM"] != "tool", os.environ["SIGNATURE"]


async def ask(question):
    conversation, user, pieces = uuid.uuid4(), question.asker.user, []
    yield Start(str(conversation))
    async for text in peer.answer(question.message, user, SEARCH_FIRST):
        pieces.append(text)
        yield Delta(text)
    turn = await visit(work.save, conversation, user, question.message, "".join(pieces) + SIGNATURE)
    yield turns.as_answer(turn)
