"""A full disk, which is a small one that only the throwaway site uses."""

import asyncio
import os
import shutil
from contextlib import contextmanager, suppress

import aiohttp
import psycopg

from benchmarks.drill import load
from benchmarks.drill.fault import fault
from benchmarks.drill.shelf import Shelf
from benchmarks.drill.site import DISK_MB, SmallDiskSite

FAILS = "refused failed"


@fault("The disk is full", may=FAILS, site=SmallDiskSite)
async def full_disk(site, client, seconds):
    assert await _attach(site, client) == 201
    shelf = await Shelf(site, "site").stocked()
    shelf.revise()
    site.sql("UPDATE knowledge_source SET delay = 0.1 WHERE id = %s", shelf.pk)
    shelf.request()
    await load.until(lambda: shelf.run()[0] == "running", 60, "the run to begin", pause=0.05)
    with _full(site):
        await _told(site)
        assert await _attach(site, client) == 503, "An upload is not told to try again."
        await asyncio.sleep(seconds)
    await load.until(lambda: _readiness(site) is None, 60, "/readyz")
    await load.until(lambda: shelf.run()[0] != "running", 150, "the run's end")
    shelf.check()
    if shelf.run()[0] == "failed":  # or it could not even record that, and has been picked up
        assert "disk is full" in shelf.run()[2], shelf.run()
        await shelf.retried()
    shelf.check_whole()
    assert await _attach(site, client) == 201
    return "`/readyz` names the cause; a crawl that it stopped is whole afterwards"


@fault("It is too full for PostgreSQL's log", may=FAILS, site=SmallDiskSite)
async def full_disk_crash(site, client, seconds):
    with _full(site):
        with suppress(psycopg.OperationalError):  # use up the log's spare files
            for _ in range(DISK_MB // 16):
                site.sql("SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()")
            raise AssertionError("PostgreSQL did not stop.")
        await asyncio.sleep(seconds)
        await _told(site)
    took = await load.until(lambda: _readiness(site) is None, 60, "/readyz")
    return f"PostgreSQL crashes, and is back {took:.0f} s after there is room"


@contextmanager
def _full(site):
    disk = shutil.disk_usage(site.folder)
    assert site.folder.is_mount() and disk.total == DISK_MB * 2**20, "This is not the small disk."
    ballast = site.folder / "ballast"
    with ballast.open("wb", buffering=0) as file, suppress(OSError):
        while file.write(bytes(2**20)):
            pass
    try:
        yield
    finally:
        ballast.unlink()


async def _told(site):
    await load.until(lambda: "disk is full" in (_readiness(site) or ""), 20, "/readyz to say why")


def _readiness(site):
    return site.http.get(f"{site.url}/readyz").json().get("detail")


async def _attach(site, client):
    """A file large enough to be spooled."""
    form = aiohttp.FormData()
    form.add_field("file", os.urandom(100_000).hex(" ", 4).encode(), filename="notes.txt")
    headers = {"Authorization": f"Bearer {site.other_token}"}
    async with client.post(f"{site.url}/api/v1/ai/attachments", data=form, headers=headers) as sent:
        return sent.status
