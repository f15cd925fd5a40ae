"""Going through a site, nearest pages first, within its rules and the run's limits."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from django.utils.translation import gettext as _
from yarl import URL

from knowledge.importing.limits import MB, Refused
from knowledge.importing.reading import READERS
from knowledge.models import Document, Page, Source
from knowledge.sources.site import listings
from knowledge.sources.site.addresses import Scope
from knowledge.sources.site.fetching import REDIRECTS, Client, Halted, Reply
from knowledge.sources.site.options import Options
from knowledge.sources.site.sheets import Sheets
from knowledge.sources.site.visits import Kind, Visit, judge

LOT = 100  # Addresses whose rows are loaded together.
AHEAD = 6  # Answers that may wait to be read.
OUTAGE = 10  # After so many failures in a row, the starting address is tried again.
REPORTED = 200  # Addresses that robots.txt forbids. A wiki has several for each page.
SPARE = 0.1  # Of a run's limits.
NO_SUCH_PAGE = "parloir-no-such-page"


class Walk:
    """Each method raises `Halted` if the site as a whole cannot be read."""

    def __init__(self, source: Source, options: Options, client: Client) -> None:
        self.source, self.options, self.client = source, options, client
        self.scope = Scope(client.start, options.include, options.exclude)
        self.depths: dict[str, int] = {}  # Of every address that was found.
        self.limit = ""  # The one that was reached.
        self.gaps = False  # Some links may have been missed.
        self.not_found = ""  # What the site shows for a page that it does not have.
        self.home = ""  # What it shows at the starting address.
        self._queue: deque[str] = deque()
        self._forbidden: dict[str, None] = {}
        self._hops: dict[str, int] = {}
        self._own = lru_cache(4096)(self._spell)
        self._deadline = time.monotonic() + options.seconds
        self._size = options.size
        self._entry = str(client.start)

    @property
    def complete(self) -> bool:
        return not (self.limit or self.gaps)

    def visits(self) -> Iterator[Visit]:
        yield from (entries := [*self._enter()])
        self._spread(entries[-1])
        self.home = entries[-1].page.text
        if not Scope(URL(self._entry)).lone:
            self._probe()
            yield from self._read_sitemaps()
        failures = 0
        while self._queue and not self._exhausted():
            lot = [self._queue.popleft() for _ in range(min(LOT, len(self._queue)))]
            for visit in self.visit(lot):
                self._spread(visit)
                yield visit
                failures = failures + 1 if visit.kind == Kind.FAILED else 0
                if failures and not failures % OUTAGE:
                    self.check_site()
        for address in self._forbidden:
            yield Visit(Page(address=address), Kind.UNWANTED, _("robots.txt forbids it."))

    def visit(self, addresses: Iterable[str]) -> Iterator[Visit]:
        """In order, until the run is out of time or bytes."""
        asked = ((before, self._ask(before)) for before in self._recall(addresses))
        waiting = deque(islice(asked, AHEAD))
        while waiting and not self._exhausted():
            yield self._judge(*waiting.popleft())
            waiting.extend(islice(asked, 1))

    def revisit(self, addresses: Iterable[str]) -> Iterator[Visit]:
        """With a little time and room of their own, which no endless calendar can use up."""
        self._deadline = max(self._deadline, time.monotonic() + self.options.seconds * SPARE)
        self._size = max(self._size, self.client.received + int(self.options.size * SPARE))
        return self.visit(addresses)

    def may_visit(self, address: str) -> bool:
        return self._own(address) == address and self.robots.allow(URL(address, encoded=True))

    def check_site(self) -> None:
        [before] = self._recall([self._entry])
        if (visit := self._judge(before, self._ask(before))).kind == Kind.FAILED:
            raise Halted("%(cause)s", cause=visit.cause)

    def _enter(self) -> Iterator[Visit]:
        """The starting address, through its redirects, which may add TLS or `www.`."""
        url, origin = self.scope.start, None
        for _hop in range(REDIRECTS):
            if url.origin() != origin:
                origin = url.origin()
                start = URL(f"{origin}{self.scope.start.raw_path_qs}", encoded=True)
                self.scope = replace(self.scope, start=start)
                self.robots = listings.Robots(self.client, url)
                self.sheets = Sheets(self.client, self.robots)
                self.client.delay = max(self.options.delay, self.robots.delay)
            if not self.robots.allow(url):
                raise Halted(_("robots.txt forbids it."))
            [before] = self._recall([str(url)])
            visit = self._judge(before, self._ask(before))
            if visit.kind in (Kind.FAILED, Kind.GONE, Kind.BARRED):
                raise Halted("%(cause)s", cause=visit.cause)
            self.depths[visit.address], self._entry = 0, visit.address
            yield visit
            if visit.kind != Kind.ALIAS or visit.file:
                return
            url = URL(visit.target, encoded=True)
        raise Halted(_("Its redirects lead to no page."))

    def _probe(self) -> None:
        url = self.scope.start.with_path(self.scope.folder + NO_SUCH_PAGE)
        if self.robots.allow(url):
            before = Visit(Page(address=str(url)), Kind.CONTENT)
            before.page.failed = True  # It has no links to miss.
            self.not_found = self._judge(before, self._ask(before)).shown

    def _read_sitemaps(self) -> Iterator[Visit]:
        for each in listings.listed(self.client, self.scope, self.robots):
            if isinstance(each, tuple):
                self.gaps = True
                yield Visit(Page(address=str(each[0])), Kind.BARRED, str(each[1]))
            elif each:
                self._add(each, 0)
            if self._exhausted() or self.limit:
                return

    def _spread(self, visit: Visit) -> None:
        depth, hops = self.depths[visit.address], self._hops.pop(visit.address, 0)
        if visit.target and hops < REDIRECTS and (added := self._add(visit.target, depth)):
            self._hops[added] = hops + 1
        if visit.kind != Kind.GONE and (visit.file or not visit.target):
            # A page that cannot be read today is taken to have the links that it had.
            for link in visit.page.links:
                self._add(link, depth + 1)

    def _add(self, link: str, depth: int) -> str:
        if link in self.depths or not (address := self._own(link)) or address in self.depths:
            return ""
        if address in self._forbidden or not self.robots.allow(URL(address, encoded=True)):
            if len(self._forbidden) < REPORTED:
                self._forbidden[address] = None
        elif depth > self.options.depth:
            self.limit = _("%(count)d links deep") % {"count": self.options.depth}
        elif len(self.depths) >= self.options.pages:
            self.limit = _("%(count)d addresses") % {"count": self.options.pages}
        else:
            self.depths[address] = depth
            self._queue.append(address)
            return address
        return ""

    def _spell(self, link: str) -> str:
        url = self.scope.own(URL(link, encoded=True))
        return str(url) if url and self.scope.visits(url) else ""

    def _exhausted(self) -> bool:
        if time.monotonic() > self._deadline:
            self.limit = _("%(count)d min") % {"count": self.options.seconds // 60}
        elif self.client.received > self._size:
            self.limit = _("%(count)d MB") % {"count": self.options.size // MB}
        else:
            return False
        return True

    def _recall(self, addresses: Iterable[str]) -> Iterator[Visit]:
        remaining = iter(addresses)
        while lot := [*islice(remaining, LOT)]:
            rows = Page.objects.filter(source=self.source, address__in=lot)
            pages = {page.address: page for page in rows}
            documents = {each.key: each for each in self.source.documents.filter(key__in=lot)}
            for address in lot:
                page = pages.get(address) or Page(source=self.source, address=address)
                current = self._is_current(document := documents.get(address), page)
                yield Visit(page, Kind.UNCHANGED if current else Kind.CONTENT, document=document)

    def _is_current(self, document: Document | None, page: Page) -> bool:
        """Whether storing the page again would change nothing."""
        options = self.options
        return bool(
            document
            and (document.digest, document.readers) == (page.digest, READERS)
            and not (options.overwrite or document.outdated)
            and options.audience in (None, document.audience)
            and (not options.collection or options.collection.pk == document.collection_id)
            and self.sheets.are_current(page)
        )

    def _ask(self, before: Visit) -> Future[Reply]:
        known = {"If-None-Match": before.page.etag, "If-Modified-Since": before.page.modified}
        headers = {k: v for k, v in known.items() if v and before.kind == Kind.UNCHANGED}
        return self.client.ask(URL(before.address, encoded=True), headers)

    def _judge(self, before: Visit, answer: Future[Reply]) -> Visit:
        failed_before = before.page.failed
        try:
            visit = judge(answer.result(), before, self.scope)
            return replace(visit, file=visit.file and self.sheets.dress(visit.file, visit.page))
        except Halted:
            raise
        except Refused as refusal:
            # One page that is broken for good must not stop all removals for good.
            self.gaps |= not failed_before
            before.page.failed = True
            return replace(before, kind=Kind.FAILED, cause=str(refusal))
