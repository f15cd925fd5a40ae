"""A question that takes the place of the last one."""

import pytest
from asgiref.sync import sync_to_async

from assistant.models import Conversation, Gap, Handoff, Tally, ToolCall, Turn, Usage
from tests.clients import CHAT, abearer
from tests.company import booking, hire
from tests.standin import call, say


def instead_of(answer):
    return {"conversation": answer["conversation"], "replace": answer["turn"]}


async def test_it_counts_once_while_spend_and_calls_count_twice(ask, staff, standin, handbook):
    standin.script(call("get_server_time"), say("Noon."), say("No idea."), say("At nine [1]."))
    first = await ask("Is there a zebra?")
    spent = (await Usage.objects.aget()).prompt
    second = await ask("Is there a zebra?", **instead_of(first))
    assert (await Gap.objects.aget()).asked == 1
    third = await ask("When does the shop open?", **instead_of(second))

    assert "zebra" not in str(standin.requests[-1]["contents"])
    assert (await Conversation.objects.aget()).title == "When does the shop open?"
    assert (
        (await Turn.objects.aget()).pk == (await ToolCall.objects.aget()).turn_id == third["turn"]
    )
    tallies = [(each.questions, each.sourced) async for each in Tally.objects.exclude(questions=0)]
    assert tallies == [(1, 1)] and not await Gap.objects.aexists()
    assert (await Usage.objects.aget()).prompt > spent

    again = await staff.post(CHAT, json={"message": "Twice", **instead_of(second)})
    assert again.status_code == 409 and await Turn.objects.acount() == 1


@pytest.mark.parametrize("after", ["ok", "unknown", "a person"])
async def test_a_turn_that_did_something_stays(ask, staff, after):
    answer = await ask("Book it")
    if after == "a person":
        await Handoff.objects.acreate(conversation_id=answer["conversation"])
    else:
        await ToolCall.objects.acreate(turn_id=answer["turn"], sensitive=True, outcome=after)
    response = await staff.post(CHAT, json={"message": "Do not", **instead_of(answer)})
    assert response.status_code == 409 and "cannot be replaced" in response.json()["detail"]
    assert (await Turn.objects.aget()).question == "Book it"


async def test_a_waiting_card_is_declined_only_by_an_edit_that_is_taken(ask, staff, standin):
    await sync_to_async(hire)()
    staff.headers.update(await abearer("e001"))
    standin.script(say("Hello."), call("creer_demande_conges", **booking()), say("Very well."))
    first = await ask("Hi")
    card = await ask("Book it", conversation=first["conversation"])
    stale = await staff.post(CHAT, json={"message": "Hello", **instead_of(first)})
    assert stale.status_code == 409 and (await ToolCall.objects.aget()).outcome == "pending"
    await ask("Book nothing", **instead_of(card))
    assert (await ToolCall.objects.aget()).outcome == "declined"


async def test_a_rated_answer_stays_with_its_comment_and_its_gap(ask, staff, standin, handbook):
    standin.script(say("At noon [1]."), say("At nine [1]."))
    first = await ask("When does the shop open?")
    rating = {"conversation": first["conversation"], "turn": first["turn"], "rating": -1}
    await staff.post("/api/v1/ai/feedback", json=rating | {"comment": "Wrong"})
    await ask("When does the shop open?", **instead_of(first))

    assert "At noon" not in str(standin.requests[-1]["contents"])
    assert [turn.comment async for turn in Turn.objects.all()] == ["Wrong", ""]
    assert (await Gap.objects.aget()).disliked == 1
