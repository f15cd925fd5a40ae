"""What Parloir adds to an MCP call, and what fifty slow calls do to other tools.

Run: python -m benchmarks.mcp_tools [CALLS]
"""

import asyncio
import subprocess
import sys
import time
from statistics import median

import aiohttp
import uvloop

from benchmarks import throwaway  # noqa: F401

# isort: split
from django.contrib.auth.models import User
from django.core.management import call_command

from assistant.database import visit
from assistant.tools import ToolContext, registry, runner
from assistant.tools.mcp import remote
from config.database import postgres
from tests.assistant.tools.mcp.conftest import connect
from tests.programs import listening
from tests.servers import eventually, free_port

CALLS = int(sys.argv[1]) if sys.argv[1:] else 300
VERSION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}


async def measure(label, call):
    await call()
    cpu, times = time.process_time(), []
    for _ in range(CALLS):
        started = time.perf_counter()
        await call()
        times.append(1000 * (time.perf_counter() - started))
    cpu = 1000 * (time.process_time() - cpu) / CALLS
    print(f"{label}: median {median(times):.2f} ms, with {cpu:.2f} ms of our CPU")


async def bare(http, url):
    """The server's own time, as nearly as a client can see it."""
    params = {"name": "find", "arguments": {"words": "ink"}, "_meta": META}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"MCP-Protocol-Version": VERSION, "Mcp-Method": "tools/call", "Mcp-Name": "find"}
    headers["Accept"] = "application/json, text/event-stream"
    async with http.post(url, json=body, headers=headers) as response:
        assert "ink" in await response.text()


async def main(user, url):
    tools = {tool.name: tool for tool in await visit(remote.offered, user, 1)} | registry.tools

    def calling(name, **args):
        async def call():
            outcome = await runner.run(tools[name], args, ToolContext(user, "en"))
            assert outcome.ok, outcome

        return call

    find, clock = calling("desk__find", words="ink"), calling("get_server_time")
    async with aiohttp.ClientSession() as http:
        await measure("A bare POST", lambda: bare(http, url))
    await measure("A read", find)
    await measure("A read, on a session", calling("older__find", words="ink"))
    await measure("A confirmed call, which lists first", calling("desk__create", title="Ink"))
    await measure("Finding a user's six tools", lambda: visit(remote.offered, user, 1))
    await measure("A Python tool", clock)
    slow = [asyncio.create_task(calling("desk__wait")()) for _ in range(50)]
    await asyncio.sleep(2)
    await measure("A read, beside fifty slow calls", find)
    await measure("A Python tool, beside them", clock)
    assert all(task.cancel() for task in slow)


port = free_port()
with (
    postgres.running(),
    subprocess.Popen([sys.executable, "-m", "tests.mcp_server", str(port)]) as desk,
):
    try:
        call_command("migrate", verbosity=0)
        eventually(lambda: listening(port), 30)
        server = connect(f"http://127.0.0.1:{port}/mcp")
        connect(f"http://127.0.0.1:{port}/sessions", "older")
        uvloop.run(main(User.objects.create(username="ana"), server.address))
    finally:
        desk.terminate()
