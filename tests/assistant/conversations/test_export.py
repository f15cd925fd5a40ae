"""A user's download of their own conversations."""

import pytest
from django.contrib.auth.models import User

from assistant.conversations import export
from assistant.models import Conversation
from tests.clients import in_process
from tests.standin import call, say

EXPORT = "/me/ai/export"


@pytest.fixture
async def ana(db, client):
    user = (await User.objects.aget_or_create(username="ana"))[0]
    await client.aforce_login(user, "django.contrib.auth.backends.ModelBackend")
    async with in_process(cookies={"sessionid": client.cookies["sessionid"].value}) as browser:
        yield browser


async def test_it_holds_all_of_ones_own_and_nobody_elses(ana, ask, ask_as_visitor, monkeypatch):
    monkeypatch.setattr(export, "BATCH", 2)
    first = await ask("Сайн уу")
    await ask("Two"), await ask("Three"), await ask("More", conversation=first["conversation"])
    await ask_as_visitor("A visitor's")
    await Conversation.objects.acreate(user=await User.objects.acreate(username="bob"))
    response = await ana.get(EXPORT)
    found = response.json()["conversations"]
    asked = [[turn["question"] for turn in conversation["turns"]] for conversation in found]
    assert asked == [["Сайн уу", "More"], ["Two"], ["Three"]]
    assert (found[0]["id"], found[0]["turns"][0]["reply"]) == (
        first["conversation"],
        first["reply"],
    )
    assert response.headers["Content-Disposition"].startswith("attachment")
    assert "no-store" in response.headers["Cache-Control"]


async def test_a_huge_number_in_a_call_does_not_cut_it_short(ana, ask, standin):
    standin.script(call("get_server_time", n=1e30), say("Sorry."))
    await ask("Hi")
    (found,) = (await ana.get(EXPORT)).json()["conversations"]
    assert found["turns"][0]["steps"][-1]["args"] == {"n": 10**30}


async def test_with_no_conversation_it_is_still_json(ana):
    assert (await ana.get(EXPORT)).json() == {"conversations": []}


async def test_a_visitor_is_sent_to_sign_in(visitor):
    assert (await visitor.get(EXPORT)).headers["Location"].startswith("/login")
