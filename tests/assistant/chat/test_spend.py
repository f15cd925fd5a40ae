import asyncio
import threading

import pytest
from django.utils import timezone

from assistant.models import Conversation, Turn, Usage
from tests.clients import CHAT, PUBLIC_CHAT, in_process
from tests.servers import eventually
from tests.standin import say


async def spend_all_of(prefix, tokens):
    assert await Usage.objects.filter(account__startswith=prefix).aupdate(thoughts=tokens) == 1


async def test_past_the_cap_staff_get_quotations_that_say_why(ask, standin, handbook, settings):
    await ask("Hi")
    await spend_all_of("user:", settings.PARLOIR_DAILY_TOKENS_USER)
    answer = await ask("When does the shop open?")
    assert answer["degraded"] and len(standin.requests) == 1
    assert "usage limit" in answer["reply"] and "opens at nine" in answer["reply"]


async def test_the_cap_starts_again_each_day(ask, settings):
    await ask("Hi")
    await spend_all_of("user:", settings.PARLOIR_DAILY_TOKENS_USER)
    await Usage.objects.aupdate(day=timezone.localdate() - timezone.timedelta(days=1))
    assert not (await ask("Hi"))["degraded"]


async def test_one_address_spends_only_its_share(ask_as_visitor, settings):
    await ask_as_visitor("Hi")
    await spend_all_of("address:", settings.PARLOIR_DAILY_TOKENS_PUBLIC // 20)
    assert (await ask_as_visitor("Hi"))["degraded"]
    other = await in_process("203.0.113.6").post(PUBLIC_CHAT, json={"message": "Hello"})
    assert not other.json()["degraded"]
    assert "203.0.113" not in str([row async for row in Usage.objects.values()])


async def test_the_visitors_cap_holds_for_every_address(ask_as_visitor, ask, settings):
    await ask_as_visitor("Hi")
    await spend_all_of("visitors", settings.PARLOIR_DAILY_TOKENS_PUBLIC)
    other = await in_process("203.0.113.6").post(PUBLIC_CHAT, json={"message": "Hello"})
    assert other.json()["degraded"] and not (await ask("Hi"))["degraded"]


async def test_an_answer_to_a_deleted_conversation_still_counts(ask, staff, standin):
    conversation = (await ask("Hi"))["conversation"]
    await Usage.objects.all().adelete()
    release = threading.Event()
    standin.script(say(["Wait.", release]))
    asking = asyncio.create_task(
        staff.post(CHAT, json={"message": "More", "conversation": conversation})
    )
    await asyncio.to_thread(eventually, lambda: len(standin.requests) == 2)
    await Conversation.objects.all().adelete()
    release.set()
    assert (await asking).status_code == 404
    assert await Usage.objects.aexists() and not await Turn.objects.aexists()


async def test_many_addresses_of_one_network_share_a_cap(assistant, standin, settings):
    settings.PARLOIR_DAILY_TOKENS_PUBLIC = 10**6

    async def degraded(address):
        body = {"message": "Hi", "history": [{"role": "user", "text": "Hello"}]}
        return (await in_process(address).post(PUBLIC_CHAT, json=body)).json()["degraded"]

    assert not await degraded("2001:db8:0:1::1")
    await spend_all_of("network:2:", 100_000)
    assert await degraded("2001:db8:0:2::1") and not await degraded("2001:db8:0:100::1")


@pytest.mark.parametrize(
    ("hour", "cap", "spent", "paced"),
    [(1, 10**7, 3 * 10**6, True), (9, 10**7, 3 * 10**6, False), (0, 60_000, 49_000, False)],
)
async def test_the_visitors_budget_is_released_through_the_day(
    ask_as_visitor, settings, hour, cap, spent, paced
):
    ahead = (hour - timezone.now().hour + 12) % 24 - 12
    settings.TIME_ZONE, settings.PARLOIR_DAILY_TOKENS_PUBLIC = f"Etc/GMT{-ahead:+d}", cap
    await Usage.objects.acreate(day=timezone.localdate(), account="visitors", prompt=spent)
    assert (await ask_as_visitor("Hi"))["degraded"] == paced
