"""Rating an answer, and who may."""

from assistant.models import Turn
from tests.clients import abearer

STAFF, PUBLIC = "/api/v1/ai/feedback", "/public/ai/feedback"


def about(answer, **fields):
    return {"conversation": answer["conversation"], "turn": answer["turn"], "rating": 1} | fields


async def test_a_rating_is_given_explained_changed_and_taken_back(staff, ask):
    answer = await ask("Hello")
    for fields, stored in [
        ({"rating": -1, "comment": " Wrong. "}, (-1, "Wrong.")),
        ({"rating": 1}, (1, "")),
        ({"rating": None, "comment": "Never mind."}, (None, "")),
    ]:
        assert (await staff.post(STAFF, json=about(answer, **fields))).status_code == 204
        assert await Turn.objects.values_list("rating", "comment").aget() == stored


async def test_only_its_owner_rates_an_answer(staff, visitor, ask, ask_as_visitor):
    private, public = await ask("Hello"), await ask_as_visitor("Hello")
    responses = [
        await visitor.post(PUBLIC, json=about(private)),
        await visitor.post(PUBLIC, json=about(public, turn=private["turn"])),
        await visitor.post(PUBLIC, json=about(public, turn=10**19)),
        await staff.post(STAFF, json=about(private), headers=await abearer("bob")),
        await staff.post(STAFF, json=about(public)),
    ]
    assert {response.status_code for response in responses} == {404}
    assert not await Turn.objects.exclude(rating=None).aexists()


async def test_a_bad_field_is_named(staff, ask):
    answer = await ask("Hello")
    for bad in ({"rating": 0}, {"rating": [1]}, {"comment": "\0"}, {"comment": "x" * 1001}):
        response = await staff.post(STAFF, json=about(answer, **bad))
        assert (response.status_code, list(response.json())) == (400, list(bad))


async def test_a_thumb_does_not_spend_a_question(visitor, ask_as_visitor, settings):
    settings.PARLOIR_RATE_PUBLIC = "2/d"
    answer = await ask_as_visitor("Hello")
    for _ in range(3):
        assert (await visitor.post(PUBLIC, json=about(answer))).status_code == 204
    await ask_as_visitor("Hello again")
