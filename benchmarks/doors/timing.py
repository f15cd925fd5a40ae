"""Measures a door's cases. A door is a function of the site and `large`, which yields them."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import mean, median

from django.db import connection

ROUNDS, SECONDS = 10, 1.2  # a case is repeated until it reaches either
HEADER = (
    "| Door | Small and large input | Time, ms | CPU, ms | On the loop, ms | Queries |\n"
    "|---|---|---|---|---|---|"
)


@dataclass(frozen=True)
class Case:
    name: str
    sizes: str
    call: Callable
    before: Callable = lambda: None  # each call, and not timed
    worker: bool = False  # whether the job worker's CPU and queries count


def rows(site, door):
    small = [_measure(site, case, least=2) for case in door(site, large=False)]
    for few, case in zip(small, door(site, large=True), strict=True):
        pairs = zip(few, _measure(site, case, least=1), strict=True)
        cells = [case.name, case.sizes, *(f"{a:,.0f} → {b:,.0f}" for a, b in pairs)]
        yield f"| {' | '.join(cells)} |"


def analyse():
    """As autovacuum would have, on a site that grew over months."""
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def _measure(site, case, least):
    samples, ends = [], time.monotonic() + SECONDS
    site.rest()
    while len(samples) < least or (len(samples) < ROUNDS and time.monotonic() < ends):
        case.before()
        samples.append(_sample(site, case))
    seconds, cpu, loop, queries = zip(*samples[1:] or samples, strict=True)  # the first warms up
    # CPU is counted in ticks of 10 ms, which only a mean evens out.
    return 1000 * median(seconds), 1000 * mean(cpu), 1000 * mean(loop), median(queries)


def _sample(site, case):
    def counters():
        return site.cpu(worker=case.worker), site.loop_cpu(), site.queries(worker=case.worker)

    before, started = counters(), time.perf_counter()
    case.call()
    seconds = time.perf_counter() - started
    return seconds, *(max(0, b - a) for a, b in zip(before, counters(), strict=True))
