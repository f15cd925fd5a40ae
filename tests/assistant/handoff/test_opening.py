"""Opening a hand-off once, and withdrawing it."""

import asyncio
import uuid

import pytest
from asgiref.sync import sync_to_async
from django.db import transaction
from procrastinate.contrib.django.models import ProcrastinateJob

from assistant.handoff.opening import close
from assistant.models import Conversation, Handoff
from tests.assistant.handoff.conftest import handed_over
from tests.clients import abearer
from tests.standin import call

STAFF, PUBLIC = "/api/v1/ai/handoff", "/public/ai/handoff"


async def test_racing_requests_open_one_handoff_and_one_job(staff, ask, work):
    body = {"conversation": (await ask("Hello"))["conversation"]}
    responses = await asyncio.gather(*(staff.post(STAFF, json=body) for _ in range(10)))
    assert [response.json() for response in responses] == [{"handoff": "open"}] * 10
    assert (await Handoff.objects.acount(), len(work.jobs)) == (1, 1)


async def test_a_closed_handoff_opens_again_and_is_announced_again(staff, ask, work, mailbox):
    body = {"conversation": (await ask("Hello"))["conversation"]}
    for openings in (1, 2):
        await staff.post(STAFF, json=body)
        await sync_to_async(work)()
        assert (await Handoff.objects.aget()).is_open and len(mailbox) == openings
        await sync_to_async(close)(Handoff.objects.all())


async def test_an_address_joins_the_handoff_that_the_limit_opened(
    visitor, ask_as_visitor, standin, work
):
    standin.script(*[call("search_knowledge", query="x") for _ in range(4)])
    conversation = (await ask_as_visitor("Loop"))["conversation"]
    await visitor.post(PUBLIC, json={"conversation": conversation, "email": " v@example.com "})
    handoff = await Handoff.objects.aget()
    assert (handoff.email, handoff.reason, len(work.jobs)) == ("v@example.com", "limit", 1)


async def test_only_its_owner_hands_a_conversation_over(staff, visitor, ask, ask_as_visitor):
    private = {"conversation": (await ask("Hello"))["conversation"], "email": "v@example.com"}
    public = {"conversation": (await ask_as_visitor("Hello"))["conversation"]}
    responses = [
        await visitor.post(PUBLIC, json=private),
        await staff.post(STAFF, json=private, headers=await abearer("bob")),
        await staff.post(STAFF, json=public),
        await staff.post(STAFF, json={"conversation": str(uuid.uuid4())}),
        await visitor.post(STAFF, json=private),
    ]
    assert [response.status_code for response in responses] == [404, 404, 404, 404, 401]
    assert not await Handoff.objects.aexists()


async def test_an_address_is_one_plain_address(visitor, settings):
    settings.PARLOIR_RATE_PUBLIC = "100/m"
    conversation = str((await Conversation.objects.acreate()).pk)
    for email in (
        *(None, "", "vera", "a@example.com, b@example.com", "a@example.com\nBcc: b@example.com"),
        *("a\0@example.com", "=?utf-8?q?b=40example.org=2C?=@example.com", '"a,b"@example.com'),
        "a" * 250 + "@example.com",
    ):
        response = await visitor.post(PUBLIC, json={"conversation": conversation, "email": email})
        assert (response.status_code, list(response.json())) == (400, ["email"]), email
    assert not await Handoff.objects.aexists()


async def test_the_form_has_a_limit_of_its_own(visitor, ask_as_visitor, settings):
    settings.PARLOIR_RATE_PUBLIC = "2/d"
    body = {"conversation": (await ask_as_visitor("Hi"))["conversation"], "email": "v@example.com"}
    assert [(await visitor.post(PUBLIC, json=body)).status_code for _ in range(3)] == [
        200,
        200,
        429,
    ]
    await ask_as_visitor("Hi again")


async def test_deleting_a_conversation_withdraws_its_handoff(staff, ask, work, mailbox):
    conversation = (await ask("Hello"))["conversation"]
    await staff.post(STAFF, json={"conversation": conversation})
    await staff.delete(f"/api/v1/ai/conversations/{conversation}")
    await sync_to_async(work)()
    assert not await Handoff.objects.aexists() and not mailbox


def test_the_job_is_part_of_the_transaction(mailing):
    jobs = ProcrastinateJob.objects.filter(task_name="handoff.announce")
    before = set(jobs.values_list("pk", flat=True))
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        handed_over()
        job = jobs.exclude(pk__in=before).get()
        raise ZeroDivisionError
    assert not jobs.filter(pk=job.pk).exists()
