"""What makes a replica unready, and what must not."""

import asyncio
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx
import pytest
from django.db import connection, transaction

from assistant.database import visit
from config.database import schema
from tests import clusters
from tests.clients import PUBLIC_CHAT, in_process
from tests.servers import eventually, serve


def readiness(server):
    return httpx.get(f"{server.url}/readyz").json().get("detail", "ready")


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=120m", "tmpfs", folder]
        if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("needs the right to mount a tmpfs")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_is_unready_until_there_is_room_again(small_disk):
    clusters.copy_into(small_disk)
    with serve({"PARLOIR_HOME": str(small_disk), "TMPDIR": str(small_disk)}) as server:
        eventually(lambda: readiness(server) == "ready")
        spooled = partial(httpx.post, server.url + PUBLIC_CHAT, json={"message": "." * 200_000})
        assert spooled().status_code == 400
        with (small_disk / "filler").open("wb", buffering=0) as filler, suppress(OSError):
            while filler.write(bytes(2**16)):
                pass
        eventually(lambda: "cannot write" in readiness(server))
        assert spooled().json() == {"detail": "The server's disk is full."}
        (small_disk / "filler").unlink()
        eventually(lambda: readiness(server) == "ready", 30)


def test_a_server_is_unready_until_its_index_is_built(start_server):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('knowledge.freshness'))")
        server = start_server()
        assert "index is not built" in readiness(server)
    eventually(lambda: readiness(server) == "ready")


async def test_a_read_only_database_is_unready(db):
    async def becomes(status):
        deadline = time.monotonic() + 5
        while (await client.get("/readyz")).status_code != status:
            assert time.monotonic() < deadline
            await asyncio.sleep(0.1)

    async with in_process() as client:
        await becomes(200)
        with schema.connect() as database:
            try:
                database.execute("ALTER SYSTEM SET default_transaction_read_only = on")
                database.execute("SELECT pg_reload_conf()")
                await becomes(503)
            finally:
                database.execute("ALTER SYSTEM RESET default_transaction_read_only")
                database.execute("SELECT pg_reload_conf()")
        await becomes(200)


async def test_readiness_does_not_wait_for_the_threads_of_chat(db):
    release = threading.Event()
    stalled = asyncio.gather(*(visit(release.wait, 5) for _ in range(20)))
    await asyncio.sleep(0.6)
    async with in_process() as client:
        response = await client.get("/readyz")
    release.set()
    await stalled
    assert response.status_code == 200
