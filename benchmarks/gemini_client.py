"""CPU for each streamed call, by transport: `python -m benchmarks.gemini_client`."""

import asyncio
import itertools
import subprocess
import sys
import time

import httpx
import uvloop

from assistant.gemini import Gemini, Meter, Service, request, user_content

MODEL = "gemini-3.8-flash"
CALLS, EACH_SECOND = 1000, 100
STAND_IN = "-m tests.standin --lenient --first-token 0.4 --chunks 20 --duration 4.6"


class Sharded(httpx.AsyncBaseTransport):
    """httpx's own transport at its best: 64 small pools."""

    def __init__(self) -> None:
        tls = httpx.create_ssl_context()
        self._pools = itertools.cycle([httpx.AsyncHTTPTransport(verify=tls) for _ in range(64)])

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        return await next(self._pools).handle_async_request(request)


async def cpu_ms(gemini: Gemini) -> float:
    async def ask() -> None:
        body = request([user_content("word " * 500)], system="rule " * 600, model=MODEL)
        async for _ in gemini.stream(MODEL, body, Meter()):
            pass

    await ask()
    start = time.process_time()
    async with asyncio.TaskGroup() as group:
        for _ in range(CALLS):
            group.create_task(ask())
            await asyncio.sleep(1 / EACH_SECOND)
    return (time.process_time() - start) * 1000 / CALLS


def main() -> None:
    with subprocess.Popen([sys.executable, *STAND_IN.split()], stdout=subprocess.PIPE) as standin:
        try:
            assert standin.stdout
            url, key = (pair.split("=")[1] for pair in standin.stdout.readline().decode().split())
            service = Service(api_key=key, base_url=url)
            ours = uvloop.run(cpu_ms(Gemini(service)))
            sharded = uvloop.run(cpu_ms(Gemini(service, transport=Sharded())))
        finally:
            standin.terminate()
    print(f"default {ours:.2f} ms, sharded httpcore {sharded:.2f} ms, ratio {ours / sharded:.2f}")


if __name__ == "__main__":
    main()
