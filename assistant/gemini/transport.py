"""The default httpx transport: aiohttp's connection pool, one for each event loop."""

import asyncio
import urllib.request
from collections.abc import AsyncGenerator

import httpx


class LoopTransport(httpx.AsyncBaseTransport):
    """Connections belong to the loop that opened them, and close when it shuts down."""

    def __init__(self) -> None:
        self._pools: dict[
            asyncio.AbstractEventLoop, tuple[httpx.AsyncBaseTransport, AsyncGenerator[None]]
        ] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            closer = self._close_with(loop)
            self._pools[loop] = (_pool(request.url), closer)
            await anext(closer)
        return await self._pools[loop][0].handle_async_request(request)

    async def _close_with(self, loop: asyncio.AbstractEventLoop) -> AsyncGenerator[None]:
        # The only shutdown hook that a loop offers: it closes its suspended generators.
        try:
            yield
        finally:
            await self._pools.pop(loop)[0].aclose()


def _pool(url: httpx.URL) -> httpx.AsyncBaseTransport:
    from httpx_aiohttp import AiohttpTransport

    proxies = {} if urllib.request.proxy_bypass(url.host) else urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return AiohttpTransport(
        limits=httpx.Limits(max_connections=None, keepalive_expiry=60),
        proxy=httpx.Proxy(proxy) if proxy else None,
    )
