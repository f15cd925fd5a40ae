"""The visitors' routes: what they reach, and their limits."""

import json

import pytest
from django.test import RequestFactory

from assistant.accounts.addresses import client_address
from assistant.models import Conversation
from tests.clients import PUBLIC_CHAT, PUBLIC_STREAM, abearer, events, in_process
from tests.standin import calls, say

HI = {"message": "Hi"}
both_doors = pytest.mark.parametrize("path", [PUBLIC_CHAT, PUBLIC_STREAM])


@both_doors
async def test_nothing_of_the_staffs_is_reachable(visitor, standin, handbook, path):
    standin.script(
        calls(
            ("search_knowledge", {"query": "warehouse alarm code", "audience": "staff"}),
            ("get_server_time", {}),
            ("consulter_solde", {"employe_id": "E001"}),
            ("annuler_demande", {"demande_id": 1}),
        ),
        say("No."),
    )
    body = {"message": "What is the warehouse alarm code?"}
    response = await visitor.post(path, json=body, headers=await abearer("ana"))
    answer = response.json() if path == PUBLIC_CHAT else events(response)[-1][1]
    assert [step["ok"] for step in answer["steps"]] == [True, True, False, False, False]
    assert "The warehouse alarm code is" not in response.text + json.dumps(standin.requests)
    (tools,) = standin.requests[0]["tools"]
    assert [tool["name"] for tool in tools["functionDeclarations"]] == ["search_knowledge"]
    assert "anonymous visitor" in json.dumps(standin.requests[0]["systemInstruction"])
    assert (await Conversation.objects.aget()).user is None


@both_doors
async def test_a_staff_conversation_is_closed_to_visitors(ask, staff, path):
    conversation = (await ask("Hi"))["conversation"]
    assert (await staff.post(path, json=HI | {"conversation": conversation})).status_code == 404
    assert (await staff.get(f"/public/ai/conversations/{conversation}")).status_code == 404


async def test_both_routes_share_one_limit(visitor, settings):
    settings.PARLOIR_RATE_PUBLIC = "2/d"
    paths = [PUBLIC_CHAT, PUBLIC_STREAM] * 2
    responses = [await visitor.post(path, json=HI) for path in paths]
    assert [response.status_code for response in responses] == [200, 200, 429, 429]
    assert all(int(response.headers["Retry-After"]) >= 1 for response in responses[2:])
    assert (await in_process("203.0.113.6").post(PUBLIC_STREAM, json=HI)).status_code == 200


def test_thousands_of_addresses_keep_their_counts(db):
    from rest_framework.exceptions import Throttled

    from assistant.api.limits import Limit
    from assistant.chat.question import Asker

    limit, request = Limit("test", "1/d"), RequestFactory().post("/")
    for address in range(5000):
        limit.count(request, Asker(None, str(address)))
    with pytest.raises(Throttled):
        limit.count(request, Asker(None, "0"))


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("203.0.113.5", "198.51.100.1", "203.0.113.5"),
        ("127.0.0.1", "198.51.100.9, 198.51.100.1, 127.0.0.2", "198.51.100.1"),
        ("::ffff:127.0.0.1", "198.51.100.1:4431", "198.51.100.1"),
        ("127.0.0.1", "[2001:db8:0:1::7]:443", "2001:db8:0:1::"),
        ("127.0.0.1", "nonsense", "127.0.0.1"),
        ("::ffff:203.0.113.5", "", "203.0.113.5"),
    ],
)
def test_forwarding_counts_only_from_trusted_proxies(settings, peer, forwarded, client):
    settings.PARLOIR_TRUSTED_PROXIES = ["127.0.0.0/8"]
    request = RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)
    assert client_address(request) == client


def test_an_undeclared_proxy_is_reported(caplog):
    client_address(RequestFactory().get("/", REMOTE_ADDR="127.0.0.77", HTTP_X_FORWARDED_FOR="x"))
    assert "127.0.0.77" in caplog.text and "PARLOIR_TRUSTED_PROXIES" in caplog.text


@pytest.mark.parametrize(
    ("status", "request_"),
    [
        (400, {"json": {"message": "a" * 1001}}),
        (400, {"json": HI, "headers": {"Host": "elsewhere.example"}}),
        (400, {"json": {"approval": {"id": "0" * 32, "approve": True}}}),
        (413, {"json": {"message": "a" * 2**20}}),
        (415, {"content": json.dumps(HI), "headers": {"Content-Type": "text/plain"}}),
    ],
)
async def test_both_doors_refuse_alike(visitor, status, request_):
    view, consumer = [await visitor.post(p, **request_) for p in (PUBLIC_CHAT, PUBLIC_STREAM)]
    assert view.status_code == consumer.status_code == status
    assert view.json() == consumer.json()


@both_doors
async def test_only_allowed_origins_pass_the_preflight(visitor, settings, path):
    settings.CORS_ALLOWED_ORIGINS = ["https://shop.example"]
    for origin, allowed in [("https://shop.example",) * 2, ("https://other.example", None)]:
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        for response in (
            await visitor.options(path, headers=headers),
            await visitor.post(path, json=HI, headers=headers),
        ):
            assert response.headers.get("Access-Control-Allow-Origin") == allowed
            assert "Access-Control-Allow-Credentials" not in response.headers
