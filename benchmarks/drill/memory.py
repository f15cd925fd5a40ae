"""Whether the server's memory grows: over time, or by answer and line of code."""

import asyncio
import json
import signal
import sys
from collections import Counter

from benchmarks.drill import load
from benchmarks.drill.site import PACE, Site
from benchmarks.drill.table import header, row

AT_ONCE = 8
TURNOVER = 1200  # answers, in which the cache of repeats replaces its entries and its tables
ALLOWED = 100  # bytes an answer


class TracedSite(Site):
    command = sys.executable, "-m", "benchmarks.drill.traced"


async def soak(site, rate, seconds):
    async def watch():
        for tenth in range(1, 11):
            await asyncio.sleep(seconds / 10)
            row(f"{tenth * seconds / 10:.0f}", f"{site.megabytes():.1f}")

    header("Seconds", "Memory (MB)")
    async with load.session() as client:
        results = await load.steadily(site, client, rate, asyncio.create_task(watch()))
    counts, leaked = Counter(result.outcome for result in results), await load.leaks(site)
    print(f"\n{dict(counts)}; leaked: {leaked or 'nothing'}")
    return set(counts) == {"answered"} and not leaked


async def growth(site, answers):
    """Tracing takes memory of its own, so the whole is measured first, without it."""
    site.model(**dict.fromkeys(PACE, 0))
    header("Answers", "Memory (MB)")
    for lot in range(1, 11):
        await _answer(site, answers)
        row(lot * answers, f"{site.megabytes():.1f}")
    await _trace(site)
    await _answer(site, TURNOVER)  # what is only replaced would otherwise look new
    before = await _trace(site)
    await _answer(site, answers)
    grown = await _trace(site)
    grown.subtract(before)
    print()
    header("Allocated at", "Bytes kept for each answer")
    for line, size in grown.most_common(10):
        row(line, f"{size / answers:.0f}")
    row("All lines", f"{grown.total() / answers:.0f}")
    return grown.total() / answers < ALLOWED


async def _answer(site, answers):
    async def ask(client):
        for _ in range(answers // AT_ONCE):
            assert (await load.ask(site, client)).outcome == "answered"

    async with load.session() as client:
        await asyncio.gather(*(ask(client) for _ in range(AT_ONCE)))


async def _trace(site):
    await asyncio.sleep(7)  # for the last counters to expire, and one more question to clear them
    await _answer(site, AT_ONCE)
    await asyncio.sleep(2)
    trace = site.home / "trace.json"
    trace.unlink(missing_ok=True)
    site.server.process.send_signal(signal.SIGUSR1)
    await load.until(trace.exists, 60, "the trace")
    return Counter(json.loads(trace.read_text()))
