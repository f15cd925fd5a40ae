"""Requests to one site: few at once, spaced out, and bounded in bytes and time."""

import asyncio
import ssl
import time
from base64 import b64encode
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from importlib.metadata import version
from threading import Thread

import aiohttp
from django.utils.http import parse_http_date_safe
from django.utils.translation import gettext_lazy as _
from yarl import URL

from knowledge.importing import limits
from knowledge.importing.formats import FORMATS, media_type_of
from knowledge.importing.limits import Refused
from knowledge.sources.site import addresses, guard
from knowledge.sources.site.options import Options

NAME = "Parloir"
AT_ONCE = 2
ATTEMPTS = 4
LONGEST_PAUSE = 600  # Seconds. A site that asks for more is left until the next run.
REDIRECTS = 10
TIMEOUTS = 2  # After so many in a row, the starting address is tried ahead of the queue.
# Servers give these for any file that they do not know, so its name decides.
VAGUE = {"application/octet-stream", "binary/octet-stream", "application/zip", "text/plain"}
SYNONYMS = {
    "application/xhtml+xml": "text/html",
    "application/x-pdf": "application/pdf",
    "text/rtf": "application/rtf",
    "text/x-markdown": "text/markdown",
}
SLOW = _("The site took too long to answer.")
PRIVATE = _("%(host)s is a private address. An operator can list it in PARLOIR_PRIVATE_SITES.")


class Halted(Refused):
    """The run cannot go on, and what it saw of the site is not to be believed."""


class TimedOut(Refused):
    """One request, which may only be for a slow page."""


@dataclass(frozen=True)
class Reply:
    url: URL
    status: int
    headers: Mapping[str, str] = field(repr=False)
    robots: list[str]  # Each X-Robots-Tag.
    media_type: str  # Empty if no reader takes it, and then a page's body is not read.
    name: str
    charset: str
    data: bytes = field(repr=False)

    @property
    def redirects(self) -> bool:
        return self.status in (301, 302, 303, 307, 308) and "Location" in self.headers

    @property
    def location(self) -> URL | None:
        return addresses.parse(self.headers["Location"], self.url) if self.redirects else None

    @property
    def fails(self) -> bool:
        """For now: it says nothing of the page."""
        return self.status >= 500 or self.status in (408, 429)

    @property
    def failure(self) -> Refused:
        return Refused(_("The site answered with status %(status)d."), status=self.status)


class Client:
    """Its requests run on a thread of their own, while the caller reads and stores."""

    def __init__(self, start: URL, options: Options) -> None:
        self.start, self.options, self.secrets = start, options, _secrets(options)
        self.delay, self.received = options.delay, 0
        self._loop = asyncio.new_event_loop()
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._next = 0.0
        self._timeouts = 0
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        (thread := Thread(target=self._loop.run_forever, daemon=True)).start()
        try:
            yield
        finally:
            asyncio.run_coroutine_threadsafe(self._close(), self._loop).result(30)
            self._loop.call_soon_threadsafe(self._loop.stop)
            thread.join(30)
            self._loop.close()

    def ask(
        self, url: URL, headers: Mapping[str, str] | None = None, *, any_type: bool = False
    ) -> Future[Reply]:
        """One request. Its result raises `Refused`, which may be `Halted`."""
        return asyncio.run_coroutine_threadsafe(self._ask(url, headers or {}, any_type), self._loop)

    def follow(self, url: URL, *, leave: bool = False) -> Reply:
        """A file of any type, through redirects: within the site, unless it may `leave`."""
        for _hop in range(REDIRECTS):
            reply = self.ask(url, any_type=True).result()
            if not (target := reply.location) or not (leave or addresses.same_site(target, url)):
                break
            url = target
        return reply

    async def _ask(self, url: URL, headers: Mapping[str, str], any_type: bool) -> Reply:
        async with self._slots:
            for attempt in range(ATTEMPTS):
                await self._take_turn()
                try:
                    reply = await self._request(url, headers, any_type)
                except TimedOut:
                    await self._halt_if_hung()
                    raise
                self._timeouts = 0
                if (pause := _pause(reply, attempt)) is None:
                    break
                self._next = max(self._next, time.monotonic() + pause)
            return reply

    async def _halt_if_hung(self) -> None:
        self._timeouts += 1
        if self._timeouts % TIMEOUTS:
            return
        await self._take_turn()
        try:
            await self._request(self.start, {}, any_type=False)
        except TimedOut:
            raise Halted(SLOW) from None

    async def _take_turn(self) -> None:
        while (wait := self._next - time.monotonic()) > 0:
            if wait > min(LONGEST_PAUSE, self.options.seconds):
                raise Halted(_("The site is busy, and asks to come back later."))
            await asyncio.sleep(wait)
        self._next = time.monotonic() + self.delay

    async def _request(self, url: URL, headers: Mapping[str, str], any_type: bool) -> Reply:
        session = self._session(self.options.guarded and not guard.is_listed(url))
        headers = {**headers, **(self.secrets if self._trusts(url) else {})}
        try:
            async with session.get(url, headers=headers, allow_redirects=False) as response:
                name, media_type = _identify(response)
                wanted = response.status == HTTPStatus.OK and (any_type or media_type)
                data = await self._body(response) if wanted else b""
        except TimeoutError:
            raise TimedOut(SLOW) from None
        except (aiohttp.ClientError, ValueError) as error:
            if isinstance(error, aiohttp.ClientConnectorError) and _was_guarded(error):
                raise Halted(PRIVATE, host=url.host) from None
            raise Refused(_("The site could not be read: %(error)s"), error=_cause(error)) from None
        robots, charset = response.headers.getall("X-Robots-Tag", []), response.charset or ""
        return Reply(
            url, response.status, response.headers, robots, media_type, name, charset, data
        )

    async def _body(self, response: aiohttp.ClientResponse) -> bytes:
        limits.check_size(response.content_length or 0)
        data = bytearray()
        async for chunk in response.content.iter_chunked(2**16):
            data += chunk
            self.received += len(chunk)
            limits.check_size(len(data))
        return bytes(data)

    def _trusts(self, url: URL) -> bool:
        """A secret is for the host that was typed, and never goes from TLS to plain text."""
        same = url.host_port_subcomponent == self.start.host_port_subcomponent
        return same and url.scheme in (self.start.scheme, "https")

    def _session(self, guarded: bool) -> aiohttp.ClientSession:
        """No proxy is taken from the environment: it would connect where the guard cannot see."""
        if guarded not in self._sessions:
            self._sessions[guarded] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    resolver=aiohttp.ThreadedResolver(),
                    use_dns_cache=False,
                    socket_factory=guard.public_socket if guarded else None,
                ),
                headers={"User-Agent": f"{NAME}/{version('parloir')} (knowledge crawler)"},
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=self.options.request_seconds),
                max_field_size=2**16,  # A content security policy can be long.
            )
        return self._sessions[guarded]

    async def _close(self) -> None:
        for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        for session in self._sessions.values():
            await session.close()


def _secrets(options: Options) -> dict[str, str]:
    headers = {}
    if options.password:
        headers["Authorization"] = f"Basic {b64encode(options.password.encode()).decode()}"
    if options.header:
        name, colon, value = options.header.strip().partition(":")
        if not (colon and name.replace("-", "_").isidentifier() and value.isprintable()):
            raise Halted(_("Write the header as Name: value."))
        headers[name] = value.strip()
    return headers


def _identify(response: aiohttp.ClientResponse) -> tuple[str, str]:
    """A file's name and its media type."""
    disposition = response.content_disposition
    name = (disposition and disposition.filename) or response.url.name
    stated = SYNONYMS.get(response.content_type, response.content_type)
    if stated in VAGUE:
        stated = media_type_of(name) or stated
    return name, stated if stated in FORMATS and not stated.startswith("image/") else ""


def _pause(reply: Reply, attempt: int) -> float | None:
    """The seconds to wait before asking again, if the site wants that."""
    asked = reply.headers.get("Retry-After", "").strip()
    if reply.status not in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        return None
    if asked.isdecimal():
        return float(asked)
    if moment := parse_http_date_safe(asked):
        return moment - time.time()
    return 2.0**attempt if reply.status == HTTPStatus.TOO_MANY_REQUESTS else None


def _was_guarded(error: aiohttp.ClientConnectorError) -> bool:
    # TLS numbers its errors in its own way.
    return not isinstance(error.os_error, ssl.SSLError) and error.errno == guard.REFUSED


def _cause(error: Exception) -> str:
    """Not what the server sent, which may repeat a secret."""
    if isinstance(error, aiohttp.ClientConnectorError):
        return str(error.os_error)[:200]
    return type(error).__name__
