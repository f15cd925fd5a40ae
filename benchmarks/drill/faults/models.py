"""Faults of the models' servers."""

import asyncio
from statistics import median

from benchmarks.drill import load
from benchmarks.drill.fault import fault
from benchmarks.drill.site import SILENCE, OpenAISite


@fault("Gemini fails 30% of calls", may="degraded")
async def gemini_errors(site, client, seconds):
    site.model(error_rate=0.3)
    await asyncio.sleep(seconds)


@fault("It hangs on 30%", may="degraded")
async def gemini_hangs(site, client, seconds):
    site.model(hang_rate=0.3)
    await asyncio.sleep(seconds)


@fault("It cuts 30%", may="degraded")
async def gemini_cuts(site, client, seconds):
    site.model(cut_rate=0.3)
    await asyncio.sleep(seconds)


@fault("It is down", may="degraded")
async def gemini_outage(site, client, seconds):
    site.model(error_rate=1)
    await asyncio.sleep(seconds)
    return await _degraded(site, client, "answered 503")


@fault("The OpenAI-compatible server is down", may="degraded", site=OpenAISite)
async def openai_down(site, client, seconds):
    with site.to_model.down():
        await asyncio.sleep(seconds)
        return await _degraded(site, client, "The connection to")


@fault("It hangs", may="degraded", site=OpenAISite)
async def openai_hangs(site, client, seconds):
    with site.to_model.hanging():
        await asyncio.sleep(max(seconds, 3 * SILENCE))
        return await _degraded(site, client, "did not answer in time")


async def _degraded(site, client, cause):
    replies = [await load.ask(site, client) for _ in range(20)]
    assert {reply.outcome for reply in replies} == {"degraded"}
    answer = await load.chat(site, client, message="What are your opening hours?")
    assert answer["quoted"] and answer["sources"], "The apology quotes no passage."
    shown = site.sql("SELECT message FROM assistant_fault")
    assert cause in str(shown), f"The dashboard says: {shown}"
    return f"A degraded reply takes {1000 * median(each.seconds for each in replies):.0f} ms"
