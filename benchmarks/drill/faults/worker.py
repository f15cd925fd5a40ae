"""A job worker that stops working without dying."""

import asyncio
import time
from contextlib import suppress

import psutil

from benchmarks.drill import load
from benchmarks.drill.fault import fault
from benchmarks.drill.shelf import Shelf
from benchmarks.drill.site import BUDGET


@fault("The worker freezes in a sync")
async def frozen_worker(site, client, seconds):
    shelf = await Shelf(site, "site").stocked()
    shelf.revise()
    shelf.request()
    await load.until(lambda: shelf.run()[0] == "running", 60, "the run to begin", pause=0.05)
    (frozen := site.worker()).suspend()
    replaced = await load.until(lambda: site.worker() not in {frozen, None}, 60, "a new worker")
    assert "The job worker is frozen" in site.server.log
    whole = replaced + await shelf.ended("done")
    shelf.check_whole()
    return f"Replaced in {replaced:.0f} s; the sync is whole after {whole:.0f} s"


@fault("Every worker freezes, and the budget runs out", may="degraded")
async def budget_without_worker(site, client, seconds):
    def freeze():
        with suppress(psutil.NoSuchProcess):
            if worker := site.worker():
                worker.suspend()

    freeze()
    site.sql(
        "INSERT INTO assistant_usage (day, account, model, feature, prompt, output, thoughts) "
        "SELECT max(day), 'site', (SELECT model FROM assistant_price), 'drill', %s, 0, 0 "
        "FROM assistant_usage",
        BUDGET * 10**6,
    )
    spent = time.monotonic()
    try:
        while (await load.ask(site, client)).outcome != "degraded":
            assert time.monotonic() < spent + 120, "The budget is not enforced."
            freeze()
        return f"Model calls stop {time.monotonic() - spent:.0f} s later"
    finally:
        if worker := site.worker():
            worker.resume()
        await asyncio.to_thread(site.sql, "DELETE FROM assistant_usage WHERE feature = 'drill'")
        site.sql("DELETE FROM assistant_month")
