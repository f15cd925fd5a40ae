"""The staff's routes: credentials, limits and bad requests."""

import json

import pytest
from django.contrib.auth.models import User
from django.core.asgi import get_asgi_application
from django.test import Client

from assistant.models import Conversation, ToolCall
from prompts.models import Prompt
from tests.clients import CHAT, STREAM, abearer, events, in_process
from tests.standin import call, say


def system(standin):
    return standin.requests[-1]["systemInstruction"]["parts"][0]["text"]


@pytest.mark.parametrize("header", [b"", b"Bearer nope", b"Bearer \xff\xfe"])
async def test_strangers_get_401(visitor, header):
    response = await visitor.post(CHAT, json={"message": "Hi"}, headers={"Authorization": header})
    assert response.status_code == 401 and response.headers["WWW-Authenticate"] == "Bearer"


async def test_a_deactivated_user_loses_access_at_once(staff):
    await User.objects.aupdate(is_active=False)
    assert (await staff.post(CHAT, json={"message": "Hi"})).status_code == 401


async def test_a_session_needs_its_csrf_token(visitor):
    browser = Client()
    await browser.aforce_login(await User.objects.acreate(username="bo"))
    visitor.cookies.update({"sessionid": browser.cookies["sessionid"].value, "csrftoken": "a" * 32})
    assert (await visitor.post(CHAT, json={"message": "Hi"})).status_code == 403
    signed = await visitor.post(CHAT, json={"message": "Hi"}, headers={"X-CSRFToken": "a" * 32})
    assert signed.status_code == 200


async def test_another_persons_conversation_is_not_found(ask):
    conversation = (await ask("Hi"))["conversation"]
    other, url = in_process(headers=await abearer("bo")), f"/api/v1/ai/conversations/{conversation}"
    for path in (CHAT, STREAM):
        response = await other.post(path, json={"message": "Hi", "conversation": conversation})
        assert response.status_code == 404
    assert (await other.get(url)).status_code == (await other.delete(url)).status_code == 404


async def test_a_conversation_can_be_read_back_and_deleted(ask, staff, standin):
    standin.script(call("get_server_time"), say("Noon."))
    answer = await ask("Time?")
    url = f"/api/v1/ai/conversations/{answer['conversation']}"
    (turn,) = (await staff.get(url)).json()["turns"]
    assert turn.items() >= (answer | {"question": "Time?"}).items()
    assert (await staff.delete(url)).status_code == 204
    assert not await Conversation.objects.aexists() and not await ToolCall.objects.aexists()


async def test_the_limit_is_for_each_user_across_routes(staff, settings):
    settings.PARLOIR_RATE_STAFF = "2/d"
    await staff.post(CHAT, json={"message": "Hi"})
    await staff.post("/api/v1/knowledge/search", json={"query": "Hi"})
    refused = await staff.post(STREAM, json={"message": "Hi"})
    assert refused.status_code == 429 and int(refused.headers["Retry-After"]) >= 1
    colleague = await staff.post(CHAT, json={"message": "Hi"}, headers=await abearer("bo"))
    assert colleague.status_code == 200


async def test_strangers_are_limited_by_address(visitor, settings):
    settings.PARLOIR_RATE_STAFF = "1/d"
    assert [(await visitor.post(CHAT, json={})).status_code for _ in "12"] == [401, 429]


@pytest.mark.parametrize(
    ("lang", "name"), [("fr-FR", "French"), ("FR", "French"), ("zh-Hans", "Chinese"), (None, "Rus")]
)
async def test_the_language_is_stated_to_the_model(staff, standin, lang, name):
    await staff.post(CHAT, json={"message": "Hi", "lang": lang}, headers={"Accept-Language": "ru"})
    assert f"Always reply in {name}" in system(standin)


async def test_an_edited_scope_counts_at_once(ask, standin):
    await ask("Hi")
    await Prompt.objects.filter(layer="scope").aupdate(text="Only tea.")
    await ask("Hi")
    assert "Only tea." in system(standin)


async def test_the_stream_answers_a_client_that_accepts_only_events(staff):
    accept = {"Accept": "text/event-stream"}
    assert events(await staff.post(STREAM, json={"message": "Hi"}, headers=accept))[-1][0] == "done"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{}", "exactly one"),
        ("null", "object"),
        ("[]", "dictionary"),
        ("[" * 100_000, "JSON"),
        ('{"message": "\\ud800"}', "JSON"),
        ('{"message": "a\\u0000"}', "Null"),
        (json.dumps({"message": "a" * 4001}), "4000"),
        ('{"message": "a", "lang": "de"}', "mn, en"),
        ('{"message": "a", "history": [{"role": "system", "text": "b"}]}', "role"),
        ('{"audio": {"mime": "video/avi", "data": "AAAA"}}', "audio type"),
        ('{"audio": {"mime": "audio/wav", "data": "é\\u0000"}}', "base64"),
        (json.dumps({"audio": {"mime": "audio/wav", "data": "A" * 716_804}}), "too long"),
        (json.dumps({"approval": {"id": "0" * 32, "approve": True}}), "conversation"),
    ],
    ids=lambda value: value[:30],
)
async def test_a_bad_request_is_told_why(staff, body, cause):
    response = await staff.post(CHAT, content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 400 and cause in response.text


async def test_search_gives_staff_the_ranked_passages(staff, handbook):
    found = (await staff.post("/api/v1/knowledge/search", json={"query": "alarm code"})).json()
    assert found["mode"] == "keyword"
    assert set(found["results"][0]) == {"title", "content", "url", "link", "score"}
    assert "4471" in found["results"][0]["content"]


def stamp(get_response):
    def middleware(request):
        response = get_response(request)
        response["X-Stamp"] = "seen"
        return response

    return middleware


async def test_a_middleware_added_in_settings_applies_to_the_api(staff, settings, monkeypatch):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.stamp"]
    monkeypatch.setattr("config.asgi.django", get_asgi_application())
    for path in (CHAT, STREAM):
        response = await staff.post(path, json={"message": "Hi"})
        assert response.is_success and response.headers["X-Stamp"] == "seen"
