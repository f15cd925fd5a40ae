"""A confirmed action happens exactly once, whatever races, hangs or dies."""

import asyncio
import threading
from contextlib import contextmanager

import httpx
import psutil
import pytest
from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.utils import timezone

from assistant.contrib.hr.models import Balance, LeaveRequest
from assistant.models import ToolCall
from assistant.tools import jobs, offers, registry, runner
from assistant.tools.definition import Tool
from assistant.tools.shares import Places
from config.database import schema
from tests.clients import CHAT, STREAM, abearer, bearer, in_process
from tests.company import booking, days_left, hire, results_in
from tests.servers import eventually
from tests.standin import call, calls, quota, say

BOOK = "creer_demande_conges"


@pytest.fixture
def camille(db):
    hire()
    return bearer("e001")


@pytest.fixture
async def here(camille, standin):
    """The application in this process, where a test can change the tools."""
    async with in_process(headers=camille) as client:
        yield client


def remote(server, headers):
    return httpx.AsyncClient(base_url=server.url, headers=headers, timeout=30)


async def ask(client, standin, *script):
    standin.script(*(script or [call(BOOK, **booking()), say("Done.")]))
    return (await client.post(CHAT, json={"message": "Book it."})).raise_for_status().json()


def yes(card, **more):
    approval = {"id": card["approval"]["id"], "approve": True, **more}
    return {"conversation": card["conversation"], "approval": approval}


async def last_turn(client, card):
    thread = await client.get(f"/api/v1/ai/conversations/{card['conversation']}")
    return thread.json()["turns"][-1]


def _state():
    outcomes = list(ToolCall.objects.filter(tool=BOOK).values_list("outcome", flat=True))
    return outcomes, LeaveRequest.objects.count(), days_left("E001")[1]


state = sync_to_async(_state)
BOOKED_ONCE = (["ok"], 1, 1)


@contextmanager
def held(table):
    """Keep writers of a table waiting, and give a way to wait until one is."""

    def someone_waits():
        return database.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount

    with schema.connect() as database, database.transaction():
        database.execute(f"LOCK {table._meta.db_table} IN SHARE MODE")
        yield lambda: asyncio.to_thread(eventually, someone_waits, 30)


async def test_ten_racing_confirmations_and_a_late_one_book_once(server, camille, standin):
    async with remote(server, camille) as client:
        card = await ask(client, standin)
        answers = await asyncio.gather(*(client.post(CHAT, json=yes(card)) for _ in range(10)))
        answers.append(await client.post(CHAT, json=yes(card)))
    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 10
    assert await state() == BOOKED_ONCE


async def test_closing_the_tab_in_mid_booking_still_books_and_shows_it(server, camille, standin):
    async with remote(server, camille) as client:
        card = await ask(client, standin)
        with held(Balance) as reached:
            tab = asyncio.create_task(client.post(STREAM, json=yes(card)))
            await reached()
            assert await ToolCall.objects.filter(running_until__isnull=False).aexists()
            tab.cancel()
            assert (await client.post(CHAT, json=yes(card))).status_code == 409
        await sync_to_async(eventually)(lambda: _state() == BOOKED_ONCE)
        turn = await last_turn(client, card)
    assert (turn["approval"], turn["actions"][0]["outcome"]) == (None, "ok")


async def test_a_card_outlives_a_kill_in_mid_booking(server, start_server, camille, standin):
    doomed = start_server()
    async with remote(doomed, camille) as client:
        card = await ask(client, standin)
        with held(Balance) as reached:  # the request is written by then, but not its debit
            click = asyncio.create_task(client.post(CHAT, json=yes(card)))
            await reached()
            for process in [*psutil.Process(doomed.process.pid).children(), doomed.process]:
                process.kill()
        with pytest.raises(httpx.TransportError):
            await click
    assert await state() == (["pending"], 0, 4)
    async with remote(server, camille) as client:
        assert (await last_turn(client, card))["approval"] == card["approval"]
        assert (await client.post(CHAT, json=yes(card))).json()["reply"] == "Done."
    assert await state() == BOOKED_ONCE


async def test_a_booking_reported_as_timed_out_never_lands(here, standin, monkeypatch):
    card = await ask(here, standin)
    monkeypatch.setattr(registry.tools[BOOK], "timeout", 0.2)
    with held(Balance):
        answer = (await here.post(CHAT, json=yes(card))).json()
    assert answer["actions"][0]["outcome"] == "unknown"
    assert (await here.post(CHAT, json=yes(card))).status_code == 409
    assert await state() == (["unknown"], 0, 4)


async def test_only_the_owner_answers_and_cannot_change_the_arguments(here, standin):
    card = await ask(here, standin)
    assert (await here.post(CHAT, json=yes(card), headers=await abearer("e004"))).status_code == 404
    await here.post(CHAT, json=yes(card, args=booking(last=0)))
    assert await state() == BOOKED_ONCE


async def test_an_expired_card_does_nothing(here, standin):
    card = await ask(here, standin)
    await ToolCall.objects.aupdate(expires_at=timezone.now())
    assert (await here.post(CHAT, json=yes(card))).status_code == 409
    assert await state() == (["expired"], 0, 4)


async def test_a_new_message_declines_the_card(here, standin):
    card = await ask(here, standin)
    other = await here.post(CHAT, json={"message": "No.", "conversation": card["conversation"]})
    assert other.json()["reply"] == "Done."  # the stand-in accepted the history
    assert (await here.post(CHAT, json=yes(card))).status_code == 409
    assert await state() == (["declined"], 0, 4)


async def test_the_user_learns_of_the_booking_when_gemini_then_fails(here, standin):
    card = await ask(here, standin, call(BOOK, **booking()), quota("Day"))
    answer = (await here.post(CHAT, json=yes(card))).json()
    assert answer["degraded"] and card["approval"]["summary"] in answer["reply"]
    assert answer["actions"] == [{"summary": card["approval"]["summary"], "outcome": "ok"}]
    assert await state() == BOOKED_ONCE


async def test_a_sensitive_call_on_the_last_round_is_handed_off_with_no_card(here, standin):
    answer = await ask(here, standin, *[call("get_server_time")] * 5, call(BOOK, **booking()))
    assert answer["handoff"] and answer["approval"] is None
    assert await state() == ([], 0, 4)


async def test_reads_run_first_then_cards_one_by_one_then_all_results_go_back(here, standin):
    read = ("consulter_solde", {"employe_id": "E001"})
    asked = calls((BOOK, booking(0, 0)), read, (BOOK, booking(1, 2)), ("get_server_time", {}))
    first = await ask(here, standin, asked, say("Done."))
    second = (await here.post(CHAT, json=yes(first))).json()
    assert second["approval"]["args"] == booking(1, 2) and len(standin.requests) == 1
    await here.post(CHAT, json=yes(second))
    one, balance, two, _ = results_in(standin.requests[1])
    assert (one["jours"], balance["rtt"], two["jours"]) == (1, 4, 2)
    assert await state() == (["ok", "ok"], 2, 1)


async def test_a_tool_gets_the_approval_s_id_as_its_idempotency_key(here, standin, monkeypatch):
    def pay(ctx):
        """Pay."""
        return ctx.idempotency_key

    monkeypatch.setitem(registry.tools, "pay", Tool(pay, confirm="Pay"))
    card = await ask(here, standin, call("pay"), say("Paid."))
    answer = (await here.post(CHAT, json=yes(card))).json()
    assert answer["steps"][-1]["result"] == card["approval"]["id"]


async def test_four_sync_reads_run_at_once(here, standin, monkeypatch):
    everyone = threading.Barrier(4, timeout=4)

    def meet(ctx):
        """Return only once four calls are running."""
        return everyone.wait()

    monkeypatch.setitem(registry.tools, "meet", Tool(meet))
    answer = await ask(here, standin, calls(*[("meet", {})] * 4), say("Met."))
    assert {step["result"] for step in answer["steps"][-4:]} == {0, 1, 2, 3}


@pytest.fixture
def tickets(monkeypatch):
    """The keys that a service has seen. It acts at once, and answers its first caller too late."""
    keys, late = [], threading.Event()

    def ticket(ctx, floor: int, urgent: bool = False):
        """Open a ticket."""
        keys.append(ctx.idempotency_key)
        if len(keys) == 1:
            late.wait(10)

    monkeypatch.setitem(registry.tools, "ticket", Tool(ticket, confirm="Ticket", timeout=0.2))
    yield keys
    late.set()
    eventually(lambda: not jobs.hung.total())


async def confirmed(client, standin, **args):
    card = await ask(client, standin, call("ticket", **args), say("It failed."))
    return (await client.post(CHAT, json=yes(card))).json()


async def test_a_call_whose_end_was_not_seen_is_unknown_and_keeps_its_key(here, standin, tickets):
    answer = await confirmed(here, standin, floor=2)
    assert answer["actions"][0]["outcome"] == "unknown" and "Check before" in answer["reply"]
    assert "Tell the user to check" in results_in(standin.requests[-1])[0]["error"]
    await confirmed(here, standin, floor=3)
    await confirmed(here, standin, floor="2", urgent=False)
    await confirmed(here, standin, floor=2)
    first, other, repeated, anew = tickets
    assert repeated == first and len({first, other, anew}) == 3


async def test_a_card_dropped_after_a_crash_in_its_call_is_unknown(here, standin):
    card = await ask(here, standin)
    await ToolCall.objects.aupdate(idempotency_key=card["approval"]["id"])
    await here.post(CHAT, json={"message": "Well?", "conversation": card["conversation"]})
    assert await state() == (["unknown"], 0, 4)


async def test_a_confirmed_call_that_gets_no_turn_stays_pending(here, standin, monkeypatch):
    card = await ask(here, standin)
    with monkeypatch.context() as patch:
        patch.setattr(runner, "CONNECTIONS", Places(0))
        patch.setattr(jobs, "MAX_WAIT", 0.1)
        refused = await here.post(CHAT, json=yes(card))
    assert refused.status_code == 503 and "Nothing was done" in refused.text
    assert await state() == (["pending"], 0, 4)
    await here.post(CHAT, json=yes(card))
    assert await state() == BOOKED_ONCE


async def test_a_declined_call_s_step_says_so(here, standin):
    card = await ask(here, standin)
    answer = (await here.post(CHAT, json=yes(card, approve=False))).json()
    assert answer["steps"][-1]["result"] == {"outcome": "declined"}


async def test_no_tool_runs_for_a_user_deactivated_in_mid_answer(here, standin):
    release = threading.Event()
    standin.script(say(["Wait.", release, *call("consulter_solde", employe_id="E001").parts]))
    asking = asyncio.create_task(here.post(CHAT, json={"message": "My balance?"}))
    await asyncio.to_thread(eventually, lambda: standin.requests)
    await User.objects.filter(username="e001").aupdate(is_active=False)
    release.set()
    assert (await asking).status_code == 401
    assert len(standin.requests) == 1 and not await ToolCall.objects.aexists()


async def test_one_question_s_tool_results_have_a_total_bound(here, standin, monkeypatch):
    def dump(ctx):
        """Give a lot."""
        return "x" * 90_000

    monkeypatch.setitem(registry.tools, "dump", Tool(dump))
    await ask(here, standin, *[calls(*[("dump", {})] * 16) for _ in "12"], say("Enough."))
    assert 180_000 < len(str(standin.requests[-1])) < 250_000
    assert "Ask for less" in results_in(standin.requests[-1])[0]["error"]


async def test_a_card_keeps_waiting_while_its_hook_stalls(here, standin, monkeypatch):
    card, release = await ask(here, standin), threading.Event()
    monkeypatch.setattr(offers, "TIMEOUT", 0.2)
    monkeypatch.setattr(registry.tools[BOOK], "available", lambda user: release.wait(10))
    assert (await here.post(CHAT, json=yes(card))).status_code == 503
    release.set()
    assert (await here.post(CHAT, json=yes(card))).json()["actions"][0]["outcome"] == "ok"


async def test_a_card_left_unanswered_keeps_the_words_that_came_with_it(here, standin):
    card = await ask(here, standin, calls((BOOK, booking()), text="Days carry over."), say("Ok."))
    await here.post(CHAT, json={"message": "Thanks", "conversation": card["conversation"]})
    thread = (await here.get(f"/api/v1/ai/conversations/{card['conversation']}")).json()
    assert thread["turns"][0]["reply"] == "Days carry over."
    assert thread["turns"][0]["actions"][0]["outcome"] == "declined"
