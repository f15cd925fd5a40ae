"""The daily caps on tokens."""

import asyncio
import threading

import pytest
from django.utils import timezone

from assistant.chat import spend
from assistant.chat.question import Asker
from assistant.llm import Meter
from assistant.models import Conversation, Month, Turn, Usage
from knowledge.embedding.indexing import embed_pending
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


@pytest.fixture
def embedding(assistant, settings):
    settings.PARLOIR_EMBEDDER = "gemini"
    return settings.GEMINI_EMBED_MODEL


async def counted(**filters):
    rows = Usage.objects.filter(**filters).values_list("model", "feature", "assistant")
    return {row async for row in rows}


async def test_a_visitors_embedding_counts_once_in_the_figures_and_in_their_cap(
    ask_as_visitor, embedding, settings
):
    await ask_as_visitor("When does the shop open?")
    assert await counted(account="visitors") == {
        (settings.GEMINI_MODEL, "chat", 1),
        (embedding, "chat", 1),
    }
    spent = [row.prompt + row.output async for row in Usage.objects.filter(account="visitors")]
    assert (await Usage.objects.aget(account__startswith="address:")).prompt == sum(spent)


async def test_the_search_route_counts_and_keeps_to_keywords_past_the_cap(
    staff, embedding, handbook, standin, settings
):
    async def search():
        return (await staff.post("/api/v1/knowledge/search", json={"query": "shop opens"})).json()

    await search()
    assert await counted(account__startswith="user:") == {(embedding, "search", 1)}
    await spend_all_of("user:", settings.PARLOIR_DAILY_TOKENS_USER)
    found = await search()
    assert found["mode"] == "keyword" and found["results"] and len(standin.embed_requests) == 1


def test_indexing_is_the_sites_and_waits_only_for_the_budget(embedding, handbook, settings):
    settings.PARLOIR_DAILY_TOKENS_PUBLIC = settings.PARLOIR_MONTHLY_BUDGET = 5
    Usage.objects.create(day=timezone.localdate(), account="site", prompt=10**9)
    Month.objects.create(first_day=timezone.localdate().replace(day=1), cost=5)
    paused = embed_pending()
    assert paused.pending == 4 and "budget" in paused.error
    settings.PARLOIR_MONTHLY_BUDGET = 6
    assert embed_pending().embedded == 4 and not spend.reached()
    assert Usage.objects.get(account="site", model=embedding, feature="index").prompt > 40


async def test_a_spent_budget_degrades_everyone_until_the_next_month(
    ask, ask_as_visitor, staff, standin, settings
):
    settings.PARLOIR_MONTHLY_BUDGET, first = 5, timezone.localdate().replace(day=1)
    await Month.objects.acreate(first_day=first, cost=5)
    assert (await ask("Hi"))["degraded"] and (await ask_as_visitor("Hi"))["degraded"]
    refused = await staff.post("/api/v1/ai/tts", json={"text": "Hello."})
    assert refused.status_code == 429 and 0 < int(refused.headers["retry-after"]) < 32 * 86400
    assert not standin.requests
    await Month.objects.aupdate(first_day=(first - timezone.timedelta(days=1)).replace(day=1))
    assert not (await ask("Hi"))["degraded"]


def test_one_model_may_both_chat_and_embed(embedding, ana):
    for _ in range(2):
        spend.record(Asker(ana), embedding, "chat", Meter(10, 1, 2, cached=3, audio=4, embedded=5))
    row = Usage.objects.values_list("prompt", "output", "thoughts", "cached", "audio").get()
    assert row == (30, 2, 4, 6, 8)
