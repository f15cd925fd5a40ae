"""The identity provider and an MCP server, each down and hanging."""

import asyncio
import json
import time
from contextlib import AsyncExitStack

import aiohttp

from benchmarks.drill import load
from benchmarks.drill.fault import fault

ADA = {"sub": "1", "email": "ada@example.org", "email_verified": True, "name": "Ada L."}
CROWD = 40  # more than the site has database connections, or threads in any pool
SESSION_TASKS = 3  # of the one session that the site keeps open with an MCP server
TOOLS = "SELECT name, enabled, listed, read_only, all_staff FROM assistant_mcptool ORDER BY name"


@fault("The identity provider is down")
async def sso_down(site, client, seconds):
    return await _without_provider(site, site.to_provider.down, seconds)


@fault("It hangs")
async def sso_hangs(site, client, seconds):
    return await _without_provider(site, site.to_provider.hanging, seconds)


async def _without_provider(site, broken, seconds):
    async def get(browser, url):
        async with browser.get(url, allow_redirects=False) as response:
            return response.status, response.headers.get("Location") or await response.text()

    async def leave(browser):
        """Gives the address that the provider sends it back to."""
        return site.provider.authorize((await get(browser, login))[1], ADA)

    async def signed_in(browser):
        return (await get(browser, f"{site.url}/me/ai"))[0] == 200

    login, slowest = f"{site.url}/sso/login", 0
    async with AsyncExitStack() as stack:
        inside, halfway, outside = [await stack.enter_async_context(_browser()) for _ in range(3)]
        await get(inside, await leave(inside))
        callback = await leave(halfway)
        with broken():
            attempts = [get(halfway, callback)]
            for _ in range(max(1, round(seconds / 5))):
                started = time.monotonic()
                crowd = asyncio.gather(*attempts, *(get(outside, login) for _ in range(CROWD)))
                assert await signed_in(inside), "Someone who was signed in is shut out."
                for status, page in await crowd:
                    assert status == 503 and "sign-in service is not answering" in page, status
                attempts, slowest = [], max(slowest, time.monotonic() - started)
                await asyncio.sleep(started + 5 - time.monotonic())
        assert not await signed_in(halfway), "A sign-in that was never confirmed went through."
        assert "OIDC_ISSUER gave no usable answer" in site.server.log
        await get(halfway, await leave(halfway))
        assert await signed_in(halfway), "Signing in does not work again."
    return f"{CROWD} sign-ins at once are told why within {slowest:.1f} s; sessions go on"


def _browser():
    jar = aiohttp.CookieJar(unsafe=True)  # it would drop the cookies of a bare address
    return aiohttp.ClientSession(cookie_jar=jar, timeout=aiohttp.ClientTimeout(load.HUNG_SECONDS))


@fault("An MCP server is down")
async def mcp_down(site, client, seconds):
    return await _without_desk(site, client, site.to_desk.down, seconds, "onnection")


@fault("It hangs")
async def mcp_hangs(site, client, seconds):
    return await _without_desk(site, client, site.to_desk.hanging, seconds, "does not answer")


async def _without_desk(site, client, broken, seconds, cause):
    def call(tool, **args):
        return load.chat(site, client, message=f"Call desk__{tool} {json.dumps(args)}")

    async def finds():
        return (await call("find", words="printer"))["steps"][-1]["ok"]

    def warning():
        return site.sql("SELECT error FROM assistant_mcpserver")[0][0]

    site.idle_tasks = SESSION_TASKS
    assert await finds(), "The tool did not work to begin with."
    card, tools = await call("create", title="Toner"), site.sql(TOOLS)
    await asyncio.sleep(2)
    with broken():
        started = time.monotonic()
        assert not any(await asyncio.gather(*(finds() for _ in range(10))))
        first = time.monotonic() - started
        assert cause in warning(), f"The dashboard says: {warning()!r}"
        approval = {"id": card["approval"]["id"], "approve": True}
        done = await load.chat(site, client, conversation=card["conversation"], approval=approval)
        assert [each["outcome"] for each in done["actions"]] == ["failed"], done["actions"]
        await asyncio.sleep(started + seconds - time.monotonic())
    ended = time.monotonic()
    while not await finds():
        assert time.monotonic() < ended + 60, "The tool does not work again."
    back = time.monotonic() - ended
    assert not warning() and site.sql(TOOLS) == tools, "The outage left its mark."
    assert "create" not in [name for name, *_ in site.desk.calls], "A failed action was done."
    return f"An answer that calls it takes {first:.0f} s; the tool is back in {back:.0f} s"
