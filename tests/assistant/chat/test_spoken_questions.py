"""A recording through the chat endpoints."""

import pytest
from asgiref.sync import sync_to_async
from django.core import serializers

from assistant.models import Conversation, ToolCall, Turn
from assistant.tools import ToolContext, registry
from assistant.tools.definition import Tool
from tests.assistant.voice.clips import CLIP, clip_in
from tests.clients import PUBLIC_STREAM, STREAM, events, on_screen
from tests.standin import calls, cut, quota, say

HEARD = "# HEARD\nWhen do you open?\n# REPLY\n"
SEARCH = ("search_knowledge", {"query": "opening hours"})


def texts(pairs, wanted):
    return [data["text"] for name, data in pairs if name == wanted]


@sync_to_async
def stored():
    rows = [*Conversation.objects.all(), *Turn.objects.all(), *ToolCall.objects.all()]
    return serializers.serialize("json", rows)


@pytest.mark.parametrize("path", [STREAM, PUBLIC_STREAM])
async def test_one_call_hears_searches_and_answers_in_signed_sentences(
    staff, visitor, standin, handbook, path
):
    answer = [HEARD[:-5], HEARD[-5:] + "\nAt **nine** [1]", ". Come ", "early!"]
    standin.script(calls(SEARCH, text=HEARD.removesuffix("# REPLY\n")), say(answer))
    pairs = events(await (staff if path == STREAM else visitor).post(path, json={"audio": CLIP}))
    assert clip_in(standin.requests[0])
    assert pairs[1] == ("transcript", {"text": "When do you open?"})
    assert len(texts(pairs, "transcript")) == 1
    assert on_screen(pairs) == "At **nine** [1]. Come early!"
    assert texts(pairs, "sentence") == ["At nine.", "Come early!"]
    assert [source["title"] for source in pairs[-1][1]["sources"]] == ["Opening hours"]
    sentence = next(data for name, data in pairs if name == "sentence")
    assert (await visitor.post("/public/ai/tts", json=sentence)).json()["mime"] == "audio/wav"


async def test_the_format_that_is_asked_for_does_not_break_the_search(ask, standin, handbook):
    answer = await ask(audio=CLIP)
    assert (answer["transcript"], len(standin.requests)) == ("What are your opening hours?", 2)
    assert answer["sources"] and "#" not in answer["reply"]


async def test_retried_response_repeats_neither_the_transcript_nor_half_a_sentence(staff, standin):
    standin.script(cut([HEARD, "We op"]), say([HEARD, "At nine."]))
    pairs = events(await staff.post(STREAM, json={"audio": CLIP}))
    assert texts(pairs, "transcript") == ["When do you open?"]
    assert texts(pairs, "sentence") == [on_screen(pairs)] == ["At nine."]


async def test_history_keeps_the_transcript_and_never_the_audio(ask, standin):
    standin.script(say(f"{HEARD}At nine."), say("At ten."))
    first = await ask(audio=CLIP)
    assert (first["transcript"], first["reply"]) == ("When do you open?", "At nine.")
    await ask("And on Sunday?", conversation=first["conversation"])
    assert standin.requests[1]["contents"][0]["parts"] == [{"text": "When do you open?"}]
    assert CLIP["data"] not in await stored() + str(standin.requests[1])


async def test_question_that_the_model_did_not_write_down_is_transcribed_apart(ask, standin):
    standin.script(say("At nine."), say("When do you open?"), say("At ten."))
    first = await ask(audio=CLIP)
    assert (first["transcript"], first["reply"]) == ("When do you open?", "At nine.")
    await ask("And on Sunday?", conversation=first["conversation"])
    assert standin.requests[2]["contents"][0]["parts"] == [{"text": "When do you open?"}]


async def test_answer_outlives_a_failure_of_that_transcription_but_not_silence(ask, standin):
    standin.script(say("Invented."), say("NO_SPEECH"), say("At nine."), quota(per="Day"))
    assert (await ask(audio=CLIP))["reply"] == "I did not hear anything. Please try again."
    answer = await ask(audio=CLIP)
    assert (answer["transcript"], answer["reply"], answer["degraded"]) == (None, "At nine.", False)


async def test_model_that_only_writes_the_question_down_is_asked_it_in_writing(staff, standin):
    standin.script(say(HEARD), say(f"{HEARD}At nine."))
    pairs = events(await staff.post(STREAM, json={"audio": CLIP}))
    assert texts(pairs, "transcript") == ["When do you open?"]
    assert on_screen(pairs) == pairs[-1][1]["reply"] == "At nine."
    assert standin.requests[1]["contents"][0]["parts"] == [{"text": "When do you open?"}]


async def test_an_outage_is_not_reported_as_silence(ask, standin):
    standin.script(quota(per="Day"))
    answer = await ask(audio=CLIP)
    assert answer["degraded"] and answer["transcript"] is None


async def test_nothing_is_said_or_called_after_silence(staff, standin):
    standin.script(calls(SEARCH, text="# HEARD\nNO_SPEECH\n# REPLY\nInvented. Twice. "))
    pairs = events(await staff.post(STREAM, json={"audio": CLIP}))
    answer = pairs[-1][1]
    assert (answer["transcript"], answer["steps"], len(standin.requests)) == ("", [], 1)
    assert answer["reply"] == "I did not hear anything. Please try again."
    assert "Invented" not in str(pairs)


async def test_approval_is_spoken_and_waits_without_the_audio(staff, ask, standin, monkeypatch):
    def book_room(ctx: ToolContext) -> None:
        """Book the room."""

    monkeypatch.setitem(registry.tools, "book_room", Tool(book_room, confirm="Book the room"))
    standin.script(calls(("book_room", {}), text=HEARD), say(f"{HEARD}Done."))
    pairs = events(await staff.post(STREAM, json={"audio": CLIP}))
    answer = pairs[-1][1]
    assert texts(pairs, "sentence")[-1] == "Book the room"
    assert CLIP["data"] not in await stored()
    decision = {"id": answer["approval"]["id"], "approve": True}
    done = await ask(conversation=answer["conversation"], approval=decision)
    assert (done["reply"], done["transcript"]) == ("Done.", "When do you open?")
    assert "When do you open?" in str(standin.requests[1])
