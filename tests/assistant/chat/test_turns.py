"""A turn is stored when its question arrives, and again however it ends."""

import asyncio
import threading

import httpx
import pytest
from django.db import IntegrityError
from django.db.models.signals import post_save

from assistant.chat import turns
from assistant.gemini.reply import Draft
from assistant.models import Conversation, Tally, ToolCall, Turn, Usage
from tests.clients import CHAT, STREAM, bearer
from tests.company import booking, hire
from tests.servers import eventually
from tests.standin import call, fail, hang, say


async def test_a_question_can_be_read_back_while_it_is_answered(ask, staff, standin):
    release = threading.Event()
    standin.script(say(["Wait.", release]))
    asking = asyncio.create_task(ask("First"))
    await asyncio.to_thread(eventually, lambda: standin.requests)
    conversation = await Conversation.objects.aget()
    thread = (await staff.get(f"/api/v1/ai/conversations/{conversation.pk}")).json()
    assert [(turn["question"], turn["stopped"]) for turn in thread["turns"]] == [("First", True)]
    release.set()
    assert (await asking)["turn"] == thread["turns"][0]["turn"]


def test_a_turn_left_open_by_a_killed_server_reads_as_stopped(server, start_server, standin):
    doomed, ana = start_server(), bearer("ana")
    standin.script(hang(["So far"]))
    with httpx.stream("POST", doomed.url + STREAM, json={"message": "Hi"}, headers=ana):
        doomed.process.kill()
    url = f"{server.url}/api/v1/ai/conversations/{Conversation.objects.get().pk}"
    (turn,) = httpx.get(url, headers=ana).json()["turns"]
    assert turn["question"] == "Hi" and turn["stopped"]


async def test_a_key_refused_after_a_tool_ran_leaves_a_whole_record(staff, standin):
    standin.script(call("get_server_time"), fail(403))
    await staff.post(STREAM, json={"message": "Time?"})
    turn = await Turn.objects.aget()
    assert turn.status == "failed" and (await ToolCall.objects.aget()).turn_id == turn.pk
    assert await Usage.objects.aexists() and (await Tally.objects.aget()).degraded == 1
    handed = await staff.post(
        "/api/v1/ai/handoff", json={"conversation": str(turn.conversation_id)}
    )
    assert handed.status_code == 200


async def test_a_stream_that_fails_before_it_opens_names_its_conversation(staff, standin):
    standin.script(fail(403))
    response = await staff.post(STREAM, json={"message": "Hi"})
    assert response.status_code == 500
    assert response.json()["conversation"] == str((await Conversation.objects.aget()).pk)


async def test_deleting_a_conversation_as_its_answer_is_saved_always_works(
    ask, staff, standin, settings
):
    settings.PARLOIR_RATE_STAFF = "1000/m"
    for milliseconds in range(0, 40, 2):
        id = (await ask("Hi"))["conversation"]
        standin.reset()
        standin.script(call("get_server_time"), say("Noon."))
        asking = asyncio.create_task(
            staff.post(CHAT, json={"message": "Time?", "conversation": id})
        )
        await asyncio.sleep(milliseconds / 1000)
        assert (await staff.delete(f"/api/v1/ai/conversations/{id}")).status_code == 204
        assert (await asking).status_code in (200, 404)
    assert not await Turn.objects.aexists() and not await ToolCall.objects.aexists()


async def test_a_fault_in_saving_is_a_logged_500(staff, monkeypatch, caplog):
    def broken(*args):
        raise IntegrityError("of our own")

    monkeypatch.setattr(turns, "record_calls", broken)
    assert (await staff.post(CHAT, json={"message": "Hi"})).status_code == 500
    assert "IntegrityError: of our own" in caplog.text


async def test_a_fault_of_ours_in_reading_a_reply_is_no_outage(staff, monkeypatch, caplog):
    monkeypatch.setattr(Draft, "finish", lambda *args, **kwargs: None + 1)
    assert (await staff.post(CHAT, json={"message": "Hi"})).status_code == 500
    assert "Traceback" in caplog.text and "TypeError" in caplog.text


@pytest.fixture
def camille(db):
    hire()
    return bearer("e001")


async def test_a_rating_sent_while_a_card_waits_is_kept(camille, staff, ask, standin):
    staff.headers.update(camille)
    release = threading.Event()
    standin.script(call("creer_demande_conges", **booking()), say(["Done", release]))
    card = await ask("Book it")
    ids = {"conversation": card["conversation"]}
    yes = {"id": card["approval"]["id"], "approve": True}
    confirming = asyncio.create_task(ask(approval=yes, **ids))
    await asyncio.to_thread(eventually, lambda: len(standin.requests) == 2)
    await staff.post("/api/v1/ai/feedback", json=ids | {"turn": card["turn"], "rating": -1})
    release.set()
    await confirming
    assert (await Turn.objects.aget()).rating == -1 and (await Tally.objects.aget()).disliked == 1


async def test_turns_are_saved_as_django_saves_any_row(ask):
    saved = []

    def note(instance, **kwargs):
        saved.append(instance.status)

    post_save.connect(note, Turn)
    await ask("Hi")
    post_save.disconnect(note, Turn)
    assert saved == ["stopped", "answered"]
