"""Break a throwaway site under load, one fault at a time, and print what its clients saw.

It fails if a client hangs, an acknowledged turn is lost, anything leaks, or the site does not
recover. With --soak it breaks nothing, and prints the server's memory over time.
"""

import argparse
import asyncio
import resource
import sys
import time
from collections import Counter

from benchmarks.drill import load
from benchmarks.drill.faults import FAULTS
from benchmarks.drill.site import Site

OUTCOMES = ["answered", "degraded", "refused", "failed", "hung"]
PATIENCE = 60


async def drill(site, name, rate, seconds):
    async def strike():
        await asyncio.sleep(2)  # with answers in progress
        note = await FAULTS[name](site, client, seconds)
        site.gemini()
        return note, await recovery(site, client)

    async with load.session() as client:
        fault = asyncio.create_task(strike())
        results = await load.steadily(site, client, rate, fault)
    note, recovered = fault.result()
    counts = Counter(result.outcome for result in results)
    lost = {result.turn for result in results if result.turn} - site.stored_turns()
    leaked = await leaks(site)
    figures = [counts[outcome] for outcome in OUTCOMES]
    row(name, *figures, len(lost), leaked or "none", f"{recovered:.1f} s", note or "")
    return not (counts["hung"] or lost or leaked) and recovered < PATIENCE


async def recovery(site, client):
    """Seconds from the fault's end to the first question that is answered in full."""
    ended = time.monotonic()
    while (waited := time.monotonic() - ended) < PATIENCE:
        if (await load.ask(site, client)).outcome == "answered":
            break
        await asyncio.sleep(0.1)
    return waited


async def leaks(site):
    for _ in range(50):
        if not (held := {name: count for name, count in site.held().items() if count > 0}):
            break
        await asyncio.sleep(0.2)
    return held


async def soak(site, rate, seconds):
    async def watch():
        for tenth in range(1, 11):
            await asyncio.sleep(seconds / 10)
            row(f"{tenth * seconds / 10:.0f}", f"{site.megabytes():.1f}")

    header("Seconds", "Memory (MB)")
    async with load.session() as client:
        results = await load.steadily(site, client, rate, asyncio.create_task(watch()))
    counts, leaked = Counter(result.outcome for result in results), await leaks(site)
    print(f"\n{dict(counts)}; leaked: {leaked or 'nothing'}")
    return set(counts) == {"answered"} and not leaked


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


parser = argparse.ArgumentParser(prog="python -m benchmarks.drill", description=__doc__)
parser.add_argument("faults", nargs="*", help=f"default: {' '.join(FAULTS)}")
parser.add_argument("--rate", type=float, default=20, help="new questions a second")
parser.add_argument("--seconds", type=float, default=10, help="how long a fault lasts")
parser.add_argument("--soak", type=float, metavar="SECONDS")
options = parser.parse_args()
if unknown := set(options.faults) - FAULTS.keys():
    parser.error(f"no such fault: {', '.join(unknown)}")
resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

with Site() as site:
    if options.soak:
        passed = [asyncio.run(soak(site, options.rate, options.soak))]
    else:
        header("Fault", *map(str.title, OUTCOMES), "Lost", "Leaked", "Recovery", "Note")
        names = options.faults or FAULTS
        passed = [asyncio.run(drill(site, name, options.rate, options.seconds)) for name in names]
sys.exit(not all(passed))
