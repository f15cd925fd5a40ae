"""`parloir up` with a peer in the place of Parloir's own answering: PEER and FORM say which.

The server, the doors, authentication, limits and event framing are Parloir's, tuning included.
"""

import os
import uuid
from importlib import import_module

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.peers.settings"
django.setup()

from assistant.api import questions  # noqa: E402
from assistant.chat import turns  # noqa: E402
from assistant.chat.events import Delta, Start  # noqa: E402
from assistant.database import visit  # noqa: E402
from benchmarks.peers import work  # noqa: E402
from config.cli import main  # noqa: E402

peer = import_module(f"benchmarks.peers.{os.environ['PEER']}")


async def ask(question):
    conversation, user, pieces = uuid.uuid4(), question.asker.user, []
    yield Start(str(conversation))
    async for text in peer.answer(question.message, user, os.environ["FORM"] != "tool"):
        pieces.append(text)
        yield Delta(text)
    turn = await visit(work.save, conversation, user, question.message, "".join(pieces))
    yield turns.as_answer(turn)


questions.ask = ask
if os.environ["FORM"] == "view":
    import_module("benchmarks.peers.plain").install()
main()
