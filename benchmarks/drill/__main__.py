"""Break a throwaway site under load, one fault at a time, and print what its clients saw.

It fails if a client hangs or suffers from a fault that should spare it, an acknowledged turn is
lost, anything leaks, the site does not recover, or a fault's own checks fail.
"""

import argparse
import asyncio
import resource
import sys
import time
import traceback
from collections import Counter
from itertools import groupby

from benchmarks.drill import load, memory
from benchmarks.drill.faults import FAULTS
from benchmarks.drill.site import Site, Unavailable
from benchmarks.drill.table import header, row

PATIENCE = 60


async def drill(site, fault, rate, seconds):
    """Prints its row, and gives what went wrong."""

    async def strike():
        await asyncio.sleep(2)  # with answers in progress
        try:
            note = await fault.strike(site, client, seconds)
        except Exception as error:  # the other faults still run
            traceback.print_exc()
            print(*site.server.log.splitlines()[-options.log :], sep="\n", file=sys.stderr)
            note = problems.append(str(error) or type(error).__name__)
        site.model()
        return note, await recovery(site, client)

    problems = []
    async with load.session() as client:
        striking = asyncio.create_task(strike())
        results = await load.steadily(site, client, rate, striking)
    note, recovered = striking.result()
    counts = Counter(result.outcome for result in results)
    problems += [f"{counts[outcome]} {outcome}." for outcome in counts.keys() - fault.outcomes]
    if recovered >= PATIENCE:
        problems.append("The site did not recover.")
    elif lost := {result.turn for result in results if result.turn} - site.stored_turns():
        problems.append(f"{len(lost)} acknowledged turns are lost.")
    elif leaked := await load.leaks(site):
        problems.append(f"Left over: {leaked}.")
    figures = counts["answered"], counts["degraded"], counts["refused"] + counts["failed"]
    times = (f"{each:.1f} s" for each in (max(result.seconds for result in results), recovered))
    row(
        fault.title,
        *figures,
        *times,
        f"**FAILED** {' '.join(problems)}" if problems else note or "",
    )
    return problems


async def recovery(site, client):
    """Seconds from the fault's end to the first question that is answered in full."""
    ended = time.monotonic()
    while (waited := time.monotonic() - ended) < PATIENCE:
        if (await load.ask(site, client)).outcome == "answered":
            break
        await asyncio.sleep(0.1)
    return waited


def drill_all(faults, rate, seconds):
    header("Fault", "Answered", "Degraded", "Refused or cut", "Slowest", "Recovery", "")
    problems, started = [], time.monotonic()
    for kind, group in groupby(faults, lambda fault: fault.site):
        waiting = list(group)
        try:
            with kind() as site:
                for fault in waiting:
                    problems += asyncio.run(drill(site, fault, rate, seconds))
        except Unavailable as reason:
            for fault in waiting:
                row(fault.title, *[""] * 5, f"**Not run**: {reason}")
    minutes = (time.monotonic() - started) / 60
    print(f"\n{rate:g} questions a second, {minutes:.0f} min. Problems: {len(problems)}.")
    return not problems


parser = argparse.ArgumentParser(prog="python -m benchmarks.drill", description=__doc__)
parser.add_argument("faults", nargs="*", help=f"default: {' '.join(FAULTS)}")
parser.add_argument("--rate", type=float, default=20, help="new questions a second")
parser.add_argument("--seconds", type=float, default=10, help="how long an outage lasts, at least")
parser.add_argument("--log", type=int, default=20, help="lines of the log to show after a failure")
parser.add_argument("--soak", type=float, metavar="SECONDS", help="break nothing, and watch memory")
parser.add_argument(
    "--growth", type=int, metavar="ANSWERS", help="find what grows, in lots of this size"
)
options = parser.parse_args()
if unknown := set(options.faults) - FAULTS.keys():
    parser.error(f"no such fault: {', '.join(unknown)}")
if options.rate <= 0:
    parser.error("--rate must be above 0")
resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

if options.soak:
    with Site(PARLOIR_RATE_PUBLIC="6/m") as site:
        passed = asyncio.run(memory.soak(site, options.rate, options.soak))
elif options.growth:
    with memory.TracedSite(PARLOIR_RATE_PUBLIC="6/s") as site:
        passed = asyncio.run(memory.growth(site, options.growth))
else:
    chosen = [FAULTS[name] for name in options.faults or FAULTS]
    passed = drill_all(chosen, options.rate, options.seconds)
sys.exit(not passed)
