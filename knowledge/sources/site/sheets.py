"""A site's style sheets, each asked for once in a run."""

from dataclasses import replace
from hashlib import sha256
from http import HTTPStatus

from django.utils.translation import gettext as _
from yarl import URL

from knowledge.importing import styles
from knowledge.importing.limits import MB, Refused
from knowledge.importing.reading import File
from knowledge.models import Page
from knowledge.sources.site.addresses import parse, same_site
from knowledge.sources.site.fetching import Client, Halted
from knowledge.sources.site.listings import Robots

KEPT = 50 * MB


class Sheets:
    def __init__(self, client: Client, robots: Robots) -> None:
        self.client, self.robots = client, robots
        self._texts: dict[str, str | None] = {}
        self._hashes: dict[str, str] = {}
        self._failing: set[str] = set()
        self._size = 0

    def dress(self, file: File, page: Page, *, again: bool = False) -> File:
        """Raises `Refused` if a sheet fails, where the page was last read with its sheets."""
        if file.media_type != "text/html":
            return file
        used, had = {}, not again and any(page.styles.values())

        def fetch(address: str) -> str | None:
            used[address] = self._hash(address)
            if address in self._failing and had:
                raise Refused(_("Its style sheet could not be read: %(name)s"), name=address)
            return self._texts[address]

        file = replace(file, styles=styles.gather(file.data, page.address, fetch))
        page.styles = used
        return file

    def are_current(self, page: Page) -> bool:
        return all(
            self._hash(address) == known or address in self._failing
            for address, known in page.styles.items()
        )

    def _hash(self, address: str) -> str:
        if address not in self._texts:
            url = parse(address)
            allowed = url and same_site(url, self.client.start) and self.robots.allow(url)
            text = self._fetch(address, url) if url and allowed and self._size < KEPT else None
            self._texts[address], self._size = text, self._size + len(text or "")
            self._hashes[address] = "" if text is None else sha256(text.encode()).hexdigest()[:32]
        return self._hashes[address]

    def _fetch(self, address: str, url: URL) -> str | None:
        try:
            if (reply := self.client.follow(url)).fails:
                raise reply.failure
        except Halted:
            raise
        except Refused:
            self._failing.add(address)
            return None
        if reply.status == HTTPStatus.OK:
            return reply.data.decode("utf-8-sig", "replace")
        gone = reply.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
        return "" if gone else None  # Visitors go without it too.
