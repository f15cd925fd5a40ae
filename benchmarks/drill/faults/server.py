"""Faults of the server, of what it stands on, and of its clients."""

import asyncio
import os
import signal
import time
from statistics import median

from benchmarks.drill import load
from benchmarks.drill.fault import fault
from benchmarks.drill.site import MAX_STREAMS


@fault("None")
async def nothing(site, client, seconds):
    await asyncio.sleep(seconds)


@fault("PostgreSQL stops for about 5 s", may="refused failed")
async def postgres_restart(site, client, seconds):
    """Stopped cleanly. `up` starts it again about five seconds later."""
    os.kill(site.postmaster(), signal.SIGINT)
    await asyncio.sleep(seconds)


@fault("Redis is killed")
async def redis_away(site, client, seconds):
    site.redis.kill()
    same_visitor = await asyncio.gather(*(load.ask(site, client, 999_999) for _ in range(20)))
    admitted = sum(result.outcome != "refused" for result in same_visitor)
    assert admitted <= 12, "The limit of 6 was open."  # two windows may meet
    await asyncio.sleep(seconds)
    await asyncio.to_thread(site.start_redis)
    return f"{admitted} of 20 admitted on a limit of 6"


@fault("100 clients read nothing")
async def slow_readers(site, client, seconds):
    """Each asks for 100 copies of the largest static file, 150 MB in all, and reads nothing."""
    before, writers = site.megabytes(), []
    path = b"/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js"
    for _ in range(100):
        _, writer = await load.connect(site)
        writer.transport.pause_reading()
        writer.write(b"GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n" % path * 100)
        writers.append(writer)
    await asyncio.sleep(seconds)
    growth = site.megabytes() - before
    for writer in writers:
        writer.transport.abort()
    return f"{growth:.0f} MB more for 100 of them"


@fault("Clients leave in mid-answer", may="refused")
async def vanishing_clients(site, client, seconds):
    async def vanish(after):
        _, writer = await load.connect(site)
        await asyncio.sleep(after)
        writer.transport.abort()

    ends, count = time.monotonic() + seconds, 0
    while time.monotonic() < ends:
        count += len(await asyncio.gather(*(vanish(n / 100) for n in range(200))))
    return f"{count} left"


@fault("A burst of twice the maximum of streams", may="refused")
async def too_many_streams(site, client, seconds):
    site.model(duration=seconds + 10)
    burst = [asyncio.create_task(load.ask(site, client)) for _ in range(2 * MAX_STREAMS)]
    await asyncio.sleep(seconds)
    late = [await load.ask(site, client)]
    while len(late) < 20 and late[-1].outcome == "refused":
        late.append(await load.ask(site, client))
    site.model()
    outcomes = [result.outcome for result in await asyncio.gather(*burst)]
    assert {result.outcome for result in late} == {"refused"}, "The places did not stay full."
    assert set(outcomes) == {"answered", "refused"} and outcomes.count("answered") <= MAX_STREAMS
    quick = 1000 * median(result.seconds for result in late)
    return f"{outcomes.count('refused')} of {len(burst)} more refused; one takes {quick:.1f} ms"


@fault("SIGTERM, then `up`", may="failed")
async def sigterm(site, client, seconds):
    in_progress = asyncio.gather(*(load.ask(site, client) for _ in range(20)))
    await asyncio.sleep(1)
    site.server.process.terminate()
    assert {result.outcome for result in await in_progress} == {"answered"}
    await asyncio.to_thread(site.server.process.wait)
    return f"Answers in progress finish. {await _start_again(site)}"


@fault("`kill -9`, then `up`", may="failed")
async def kill_9(site, client, seconds):
    site.server.process.kill()
    return await _start_again(site)


async def _start_again(site):
    started = time.monotonic()
    await asyncio.to_thread(site.start)
    return f"The next start takes {time.monotonic() - started:.1f} s"
