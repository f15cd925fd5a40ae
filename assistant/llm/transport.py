"""The default httpx transport: aiohttp's connection pool, one for each event loop.

httpx's own pool takes twice the CPU, and slows down with every open stream.
"""

import asyncio
import urllib.request
from collections.abc import AsyncGenerator
from functools import cached_property
from ssl import SSLContext

import httpx
from aiohttp import ClientError
from aiohttp.http import HttpProcessingError
from httpx_aiohttp import AiohttpTransport

from .errors import Misconfigured

# The adapter lets some of aiohttp's own errors through.
NETWORK_ERRORS = (httpx.TransportError, ClientError, HttpProcessingError, OSError)

_LIMITS = httpx.Limits(max_connections=None, keepalive_expiry=60)


class LoopTransport(httpx.AsyncBaseTransport):
    """Connections belong to the loop that opened them, and close when it shuts down."""

    def __init__(self) -> None:
        self._pools: dict[
            asyncio.AbstractEventLoop, tuple[AiohttpTransport, AsyncGenerator[None]]
        ] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            pool = AiohttpTransport(self._tls, limits=_LIMITS, proxy=_proxy(request.url))
            closer = self._close_with(loop)
            self._pools[loop] = (pool, closer)
            await anext(closer)
        return await self._pools[loop][0].handle_async_request(request)

    @cached_property
    def _tls(self) -> SSLContext:
        try:
            return httpx.create_ssl_context()
        except OSError:
            raise Misconfigured("SSL_CERT_FILE does not name a file of certificates.") from None

    async def _close_with(self, loop: asyncio.AbstractEventLoop) -> AsyncGenerator[None]:
        # The only shutdown hook that a loop offers: it closes its suspended generators.
        try:
            yield
        finally:
            await self._pools.pop(loop)[0].aclose()


def _proxy(url: httpx.URL) -> httpx.Proxy | None:
    # Read once: aiohttp's `trust_env` would go to a thread for it on every request.
    proxies = urllib.request.getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    if "://" not in address:
        address = f"http://{address}"
    if not address.startswith(("http://", "https://")):
        raise Misconfigured("HTTPS_PROXY must name an HTTP proxy: SOCKS is not supported.")
    return httpx.Proxy(address)
