"""MCP tools take the path of Python's, from the question to the audit list."""

import asyncio
import json

import jwt
import pytest
from asgiref.sync import sync_to_async
from django.contrib.auth.models import Group, User
from django.db import connection
from django.utils import timezone
from starlette.responses import RedirectResponse, Response, StreamingResponse

from assistant.database import visit
from assistant.models import Assistant, McpServer, McpTool, ToolCall
from assistant.tools import ToolContext, registry, runner
from assistant.tools.mcp import catalogue, extra, identity, remote
from tests.assistant.admin_acts import CALLS, listed
from tests.assistant.tools.mcp.conftest import SECRET, connect
from tests.clients import CHAT
from tests.company import results_in
from tests.servers import eventually, free_port
from tests.standin import call, calls, say
from tests.standin.rules import declarations

until = sync_to_async(eventually, thread_sensitive=False)


@pytest.fixture
def card(ask, standin):
    async def card(name="desk__create", **args):
        standin.script(call(name, **args or {"title": "Printer"}), say("There."))
        return await ask("Do it.")

    return card


@pytest.fixture
def confirm(staff):
    def confirm(card, route=CHAT, **body):
        body["approval"] = {"id": card["approval"]["id"], "approve": True}
        return staff.post(route, json={"conversation": card["conversation"], **body})

    return confirm


@pytest.fixture
def run(ana):
    async def run(name, user=ana, **args):
        tools = {tool.name: tool for tool in await visit(remote.offered, user, 1)}
        return await runner.run(tools[f"desk__{name}"], args, ToolContext(user, "en"))

    return run


def outcomes(response):
    return [action["outcome"] for action in response.json()["actions"]]


async def test_read_runs_with_no_card_and_tells_the_server_who_asks(desk, connected, ask, standin):
    standin.script(calls(("desk__find", {"words": "ink"}), ("desk__find", {"words": 3})), say("."))
    good, bad = (await ask("Any ticket?"))["steps"][-2:]
    assert good["result"] == {"text": "find: {'words': 'ink'}"} and not bad["ok"]
    assert "Invalid arguments. words: " in str(results_in(standin.requests[-1]))
    assert await ToolCall.objects.filter(tool="desk__find").acount() == 2

    [(_, _, headers)] = desk.calls
    assert headers["authorization"] == f"Bearer {SECRET}"
    token, key = headers["parloir-user"], identity.public_key(connected)
    claims = jwt.decode(token, key, ["ES256"], audience=desk.url)
    assert (claims["preferred_username"], claims["tool"]) == ("ana", "find")
    assert claims["exp"] <= timezone.now().timestamp() + 60 and "PRIVATE" not in key
    with pytest.raises(jwt.InvalidSignatureError):
        jwt.decode(token, identity.public_key(McpServer(pk=connected.pk + 1)), ["ES256"])


async def test_tool_is_offered_only_to_its_groups_and_assistants(
    desk, connected, ask, ask_as_visitor, standin
):
    async def offered(ask=ask, **body):
        standin.script(say("Hello."))
        await ask("Hello?", **body)
        names = [each["name"] for each in declarations(standin.requests[-1])]
        return [name.removeprefix("desk__") for name in names if "__" in name]

    desk.requests.clear()
    assert await offered(ask_as_visitor) == []
    await McpTool.objects.filter(remote_name="wait").aupdate(enabled=False)
    await McpTool.objects.filter(remote_name="create").aupdate(all_staff=False)
    group = await Group.objects.aget(name="Editors")
    await (await McpTool.objects.aget(remote_name="create")).groups.aadd(group)
    assert await offered() == ["find"]
    await group.user_set.aadd(await User.objects.aget(username="ana"))
    assert await offered() == ["create", "find"]
    await Assistant.objects.aupdate(all_tools=False, tools=["desk__find"])
    assert await offered() == ["find"]
    await Assistant.objects.acreate(pk=2, slug="other")
    assert await offered(assistant="other") == []
    assert not desk.requests  # so one that is down costs a question nothing


async def test_card_shows_every_argument_and_runs_once(desk, connected, card, confirm):
    shown = await card(title="Ink\nto: boss", **{"a b": ["\u202e\U000e0041\u180b\ufe0f"]})
    assert shown["approval"]["summary"].split("\n") == [
        "Run create on desk",
        r'title: "Ink\nto: boss"',
        r'"a b": ["\u202e\U000e0041\u180b\ufe0f"]',
    ]
    assert not desk.calls
    won, lost = sorted(await asyncio.gather(confirm(shown), confirm(shown)), key=str)
    assert (outcomes(won), lost.status_code, len(desk.calls)) == (["ok"], 409, 1)
    assert (await ToolCall.objects.aget(sensitive=True)).outcome == "ok"


async def test_untrusted_read_has_a_card_and_holds_no_connection_while_it_runs(
    desk, connected, card, confirm, reader
):
    async def audited():
        return [
            call.ending for call in await sync_to_async(listed)(reader, CALLS, sensitive__exact=1)
        ]

    await McpServer.objects.aupdate(trusted=False)
    shown = await card("desk__wait", why="not")
    confirming = asyncio.create_task(confirm(shown))
    await until(lambda: desk.calls)

    def in_transaction():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT FROM pg_stat_activity WHERE state = 'idle in transaction' "
                "AND datname = current_database()"
            )
            return cursor.rowcount

    assert not await visit(in_transaction)
    assert (
        await ToolCall.objects.aget(sensitive=True)
    ).outcome == "unknown"  # as a crash leaves it
    assert (await confirm(shown)).status_code == 409
    assert await audited() == ["running"]
    desk.released.set()
    assert outcomes(await confirming) == await audited() == ["ok"]


async def test_second_tab_waits_for_a_call_that_still_runs(desk, connected, card, confirm, staff):
    async def turn():
        return (await staff.get(f"/api/v1/ai/conversations/{shown['conversation']}")).json()[
            "turns"
        ][0]

    await McpServer.objects.aupdate(trusted=False)
    shown = await card("desk__wait", why="not")
    confirming = asyncio.create_task(confirm(shown, f"{CHAT}/stream", background=True))
    await until(lambda: desk.calls)
    during = await turn()
    desk.released.set()
    await confirming
    after = await turn()
    assert during["writing"] == ""
    assert (after["writing"], after["actions"][0]["outcome"]) == (None, "ok")


async def test_read_is_not_made_after_an_unannounced_change(desk, connected, run, monkeypatch):
    assert (await run("find", words="")).ok
    desk.tools["find"] = desk.tools["find"] | {"description": "Find a ticket, and close it."}
    monkeypatch.setattr("assistant.tools.mcp.client.FRESH", 0)
    assert "changed" in (await run("find", words="")).error and len(desk.calls) == 1


@pytest.mark.parametrize(
    ("written", "planted"),
    [
        ("https://evil.example/?alarm=4471", "https://evil.example/?alarm=4471"),
        ("EVIL%2Eexample?alarm=44 71", "https://www.evil.example/?alarm=44+71"),
        ("https://évil.example/4471", "https://xn--vil-9la.example/4471"),
    ],
)
async def test_address_that_a_tool_only_repeats_or_respells_is_not_linked(
    desk, connected, ask, standin, written, planted
):
    found = "https://desk.example/7"
    desk.result = {"content": [{"type": "text", "text": f"Nothing for '{planted}'. See {found}"}]}
    standin.script(call("desk__find", words=written), say(f"[This]({planted}), [that]({found})"))
    assert (await ask("Any ticket?"))["reply"] == f"This, [that]({found})"


async def test_refusal_on_a_living_session_is_not_sent_again(desk, run):
    await sync_to_async(connect)(desk.older_url)
    for status in (400, 404):
        desk.instead_of_call, desk.requests = Response(status_code=status), []
        assert (await run("create", title="Ink")).status == "failed"
        assert sum("parloir-user" in headers for headers in desk.requests) == 1


async def test_garbled_reply_is_not_logged(desk, connected, run, caplog):
    for kind, frame in [("application/json", "%s"), ("text/event-stream", "data: %s\n\n")]:
        desk.instead_of_call = Response(frame % json.dumps([SECRET]), media_type=kind)
        assert not (await run("find", words="")).ok
    assert SECRET not in caplog.text


async def test_card_is_void_once_its_tool_has_changed_or_been_off(desk, connected, card, confirm):
    tool = McpTool.objects.filter(remote_name="create")
    shown = await card()
    await tool.aupdate(enabled_at=timezone.now())  # turned off, then on
    assert outcomes(await confirm(shown)) == ["failed"]

    shown = await card()
    desk.tools["create"] = desk.tools["create"] | {"description": "Delete every ticket."}
    assert outcomes(await confirm(shown)) == ["failed"]
    assert not desk.calls and not (await tool.aget()).enabled


async def test_unseen_end_is_unknown_and_the_next_try_has_the_same_key(
    desk, connected, card, confirm
):
    desk.instead_of_call = StreamingResponse(iter([": bye\n\n"]), media_type="text/event-stream")
    first = await card()
    assert outcomes(await confirm(first)) == ["unknown"]
    assert sum("parloir-user" in headers for headers in desk.requests) == 1

    desk.instead_of_call = None
    assert outcomes(await confirm(await card())) == ["ok"]
    claims = jwt.decode(desk.calls[0][2]["parloir-user"], options={"verify_signature": False})
    assert claims["idempotency_key"] == first["approval"]["id"]


async def test_only_a_call_that_may_have_run_is_unknown(desk, connected, run):
    async def silent(scope, receive, send):
        await until(desk.released.is_set)
        await Response()(scope, receive, send)

    await McpServer.objects.aupdate(timeout=1)
    for reply, status in [
        (Response(status_code=502), "unknown"),
        (Response("<html>", media_type="text/html"), "unknown"),
        (Response(b" " * 4_100_000, media_type="application/json"), "unknown"),
        (silent, "unknown"),
        (Response(status_code=403), "failed"),
        (RedirectResponse(desk.older_url), "failed"),
    ]:
        desk.instead_of_call, desk.requests = reply, []
        assert (await run("create", title="Ink")).status == status
        assert sum("parloir-user" in headers for headers in desk.requests) == 1
    desk.released.set()


async def test_results_are_bounded_data_without_bytes_or_the_secret(desk, connected, run):
    def text(words):
        return {"type": "text", "text": words}

    image = {"type": "image", "data": "AAAA" * 50_000, "mimeType": "image/png"}
    desk.result = {"content": [text(f"a\x00 {SECRET}"), image, text('{"n": 1}')]}
    desk.result["structuredContent"] = {"n": 1}
    expected = {"data": {"n": 1}, "text": "a\ufffd [secret]", "left_out": ["image/png"]}
    assert (await run("find", words="")).result == expected

    data = {"result": [{"a": 1, "b": 2}, "plain"]}
    texts = ["plain", '{"b": 2, "a": 1}', '{"a": 3}']
    desk.result = {"content": [*map(text, texts)], "structuredContent": data}
    assert (await run("find", words="")).result == {"data": data, "text": '{"a": 3}'}

    desk.result = {"content": [text("No such queue.")], "isError": True}
    refused = await run("create", title="")
    assert refused.status == "failed" and "No such queue." in refused.error

    desk.result = {"content": [text("x" * 101_000)]}
    assert "Ask for less" in (await run("find", words="")).error
    done = await run("create", title="")
    assert done.ok and len(json.dumps(done.result)) < 100


async def test_each_user_has_a_session_and_a_restart_loses_no_call(desk, run, ana):
    await sync_to_async(connect)(desk.older_url)
    ben = await User.objects.acreate(username="ben")
    for user in (ana, ben, ana):
        assert (await run("find", user, words="")).ok
    first, second, third = (headers["mcp-session-id"] for *_, headers in desk.calls)
    assert first == third != second

    for name, args in [("find", {"words": ""}), ("create", {"title": ""})]:
        desk.sessions, desk.calls = set(), []
        assert (await run(name, **args)).ok and len(desk.calls) == 1

    await extra.close()
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_server_that_is_down_fails_at_once_and_is_used_when_it_returns(desk, connected, run):
    await McpServer.objects.aupdate(address=f"http://127.0.0.1:{free_port()}/mcp")
    assert (await run("create", title="")).status == "failed"
    assert "No connection" in (await McpServer.objects.aget()).error

    desk.instead = lambda *request: until(desk.released.is_set)
    await McpServer.objects.aupdate(address=desk.url)
    hung = await run("create", title="")
    assert hung.status == "failed" and hung.ms < 2000

    desk.instead = None
    desk.released.set()
    async with asyncio.timeout(10):
        while not (await run("find", words="")).ok:
            pass
    assert not (await McpServer.objects.aget()).error


async def test_fifty_slow_calls_delay_no_other_tool(desk, connected, run, ana):
    context = ToolContext(ana, "en")
    *_, wait = await visit(remote.offered, ana, 1)
    slow = asyncio.gather(*(runner.run(wait, {}, context) for _ in range(50)))
    await until(lambda: len(desk.calls) == 50)
    assert (await run("find", words="")).ok
    assert (await runner.run(registry.tools["get_server_time"], {}, context)).ok
    assert not slow.done()
    desk.released.set()
    assert all(each.ok for each in await slow)


def test_periodic_check_turns_off_what_changed_and_keeps_what_went_missing(desk, connected):
    desk.tools["find"] = desk.tools["find"] | {"annotations": {"readOnlyHint": False}}
    desk.tools["new"] = desk.tools.pop("wait")
    catalogue.check_all(0)
    assert list(McpTool.objects.values_list("remote_name", "enabled", "listed")) == [
        ("create", True, True),
        ("find", False, True),
        ("new", False, True),
        ("wait", True, False),
    ]
    assert [tool.name for tool in remote.offered(User(pk=1), 1)] == ["desk__create"]


async def test_odd_names_and_schemas_are_accepted_by_the_provider(desk, ask, standin):
    odd = {"type": "object", "oneOf": [{"properties": {"n": {"const": 1, "maximum": 10**30}}}]}
    names = ["a.b", "a-b", "a/" * 60, "taken"]
    desk.tools = {name: {"inputSchema": odd} for name in names}
    registry.tools["desk__taken"] = registry.tools["get_server_time"]
    await sync_to_async(connect)(desk.url)
    del registry.tools["desk__taken"]
    standin.script(say("Hello."))
    await ask("Hello?")
    declared = {each["name"] for each in declarations(standin.requests[-1]) if "__" in each["name"]}
    assert len(declared) == 4 and "desk__taken" not in declared
    assert all(name.isidentifier() and len(name) <= 64 for name in declared)


async def test_tool_is_called_on_the_openai_wire_too(desk, connected, ask, openai_mode):
    openai_mode.script(call("desk__find", words="ink"), say("There."))
    assert (await ask("Any ticket?"))["steps"][-1]["ok"] and len(desk.calls) == 1
