"""A question that is sent twice under one key."""

import pytest

from assistant.chat import turns
from assistant.chat.errors import Repeated
from assistant.chat.question import Asker, Question
from assistant.models import Conversation, Turn
from tests.clients import CHAT

KEY = "a key that is long enough"


async def test_it_is_stored_once_and_only_its_asker_learns_where(ask, ask_as_visitor, staff):
    first = await ask("Hello", key=KEY)
    again = await staff.post(CHAT, json={"message": "Hello", "key": KEY})
    assert (again.status_code, again.json()["conversation"]) == (409, first["conversation"])
    assert (await ask_as_visitor("Hello", key=KEY))["conversation"] != first["conversation"]
    assert await Turn.objects.acount() == 2


def test_the_loser_of_a_race_leaves_nothing(db):
    question = Question(Asker(None), "en", "Hello", key=KEY)
    winner, loser = (turns.conversation_of(question) for _ in range(2))
    turns.begin(question, winner)
    with pytest.raises(Repeated, match=str(winner.pk)):
        turns.begin(question, loser)
    assert Conversation.objects.get() == winner


def test_a_visitor_s_key_does_not_open_the_conversation_of_another_question(db):
    for message in ("My order is late", "Hello"):
        question = Question(Asker(None), "en", message, key=KEY)
        turns.begin(question, turns.conversation_of(question))
    assert Conversation.objects.count() == 2
