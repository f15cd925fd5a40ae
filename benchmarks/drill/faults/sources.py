"""Faults in the middle of a sync."""

import asyncio
import time

import psutil

from benchmarks.drill import load
from benchmarks.drill.fault import fault
from benchmarks.drill.shelf import PAGES, Shelf


@fault("A crawled site goes down in mid-crawl")
async def site_down(site, client, seconds):
    shelf = await Shelf(site, "site").stocked()
    shelf.revise()
    site.sql("UPDATE knowledge_source SET delay = 0.1 WHERE id = %s", shelf.pk)
    shelf.request()
    await load.until(lambda: shelf.run()[1].get("reading", 0) > 5, 60, "the crawl to begin")
    with shelf.relay.down():
        took = await shelf.ended("failed")
    return await _mended(shelf, "could not be read", took)


@fault("It hangs from the start")
async def site_hangs(site, client, seconds):
    shelf = await Shelf(site, "site").stocked()
    shelf.revise()
    with shelf.relay.hanging():
        shelf.request()
        started = time.monotonic()
        await Shelf(site, "folder").stocked()
        assert shelf.run()[0] == "running", "Another source had to wait for it."
        await shelf.ended("failed")
    return await _mended(shelf, "took too long", time.monotonic() - started)


async def _mended(shelf, cause, took):
    assert cause in shelf.run()[2], shelf.run()
    assert shelf.documents() == shelf.before, "A failed crawl changed documents."
    await shelf.retried()
    return f"The run fails in {took:.0f} s and changes nothing; the next is whole"


@fault("`kill -9` of server and worker as a crawl stores", may="failed")
async def kill_9_in_crawl(site, client, seconds):
    return await _kill_in_sync(site, await Shelf(site, "site").stocked())


@fault("The same, in a folder's sync", may="failed")
async def kill_9_in_sync(site, client, seconds):
    return await _kill_in_sync(site, await Shelf(site, "folder").stocked())


async def _kill_in_sync(site, shelf):
    shelf.revise()
    with site.connect() as other, other.transaction():
        # The sync stops at this page, in the transaction that would replace it.
        lock = "SELECT FROM ai_knowledge WHERE document_id = %s FOR KEY SHARE"
        other.execute(lock, [shelf.before[PAGES // 2][1]])
        shelf.request()
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND %s = ANY(pg_blocking_pids(pid))"
        pid = other.info.backend_pid
        await load.until(lambda: site.sql(waiting, pid), 90, "the sync to reach a page")
        readers = (worker := site.worker()).children(recursive=True)
        site.server.process.kill()
        worker.kill()
    stored, killed = shelf.current(), time.monotonic()
    assert 0 < stored < PAGES, f"The kill missed the sync: {stored} pages were stored."
    shelf.check()
    await asyncio.to_thread(site.start)
    await shelf.ended("done")
    shelf.check_whole()
    assert not [each for each in readers if _is_alive(each)], "A reader outlived its worker."
    took = time.monotonic() - killed
    return f"Killed after {stored} of {PAGES} pages; whole {took:.0f} s later"


def _is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
