"""Importing a website, with an outcome for each address.

New pages are stored as they come. Replacing and removing wait until the whole site has been seen.
"""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import replace
from tempfile import TemporaryFile
from typing import IO

from django.utils.translation import gettext as _
from yarl import URL

from knowledge.importing.batch import REMOVED, SKIPPED, Found, Outcome, store_all
from knowledge.models import ImportStatus, Source
from knowledge.sources.site import nesting
from knowledge.sources.site.addresses import Scope, parse
from knowledge.sources.site.fetching import Client, Halted
from knowledge.sources.site.furniture import without_furniture
from knowledge.sources.site.ledger import Ledger
from knowledge.sources.site.memory import Memory
from knowledge.sources.site.options import Options
from knowledge.sources.site.visits import Kind, Visit
from knowledge.sources.site.walking import Walk

STOPPED = "stopped"  # The status of a run's outcome that names the limit which it reached.


def crawl(source: Source, options: Options) -> Iterator[Outcome]:
    """The work is done as the outcomes are taken. Nothing is embedded.

    A run that fails as a whole ends with a refusal whose key is the source's address.
    """
    try:
        if not (start := parse(source.address)):
            raise Halted(_("Enter a web address."))
        with (client := Client(start, options)).running(), TemporaryFile() as spool:
            yield from _Run(Walk(source, options, client), spool).outcomes()
    except Halted as halt:
        remark = _("Nothing was replaced or removed.") if source.documents.exists() else ""
        yield Outcome(ImportStatus.REFUSED, source.address, f"{halt} {remark}".strip())


class _Run:
    def __init__(self, walk: Walk, spool: IO[bytes]) -> None:
        self.walk, self.source, self.options, self.spool = walk, walk.source, walk.options, spool
        self.memory = Memory(self.source)
        self.ledger = Ledger(self.memory.texts())
        # A text stays with the address that had it, whichever of its copies is met first.
        self.earlier = {text: address for address, text in self.ledger.known.items() if text}
        self.owners: dict[str, str] = {}
        self.copies: dict[str, str] = {}  # Aliases that have content, each with its text's hash.
        self.redirected: set[str] = set()
        self.held = 0
        self.halt: Halted | None = None

    def outcomes(self) -> Iterator[Outcome]:
        yield from self._store(self._gather())
        if self.halt:
            raise self.halt
        if not self.options.force:
            self.ledger.check()
        yield from self._store(self._release())
        yield from self._settle()
        if self.source.documents.exists():
            yield from self._take_over()
        if self.walk.limit:
            stop = _("Stopped at the limit of %s. Some pages were not read.") % self.walk.limit
            yield Outcome(STOPPED, self.source.address, stop)
        if self.walk.complete:
            self.memory.forget_all_but(self.walk.depths)
        if not self.source.documents.exists():
            scripted = (e.cause for e in self.ledger.others.values() if e.kind == Kind.SCRIPTED)
            cause = next(scripted, _("No page could be imported."))
            yield Outcome(ImportStatus.REFUSED, self.source.address, cause)

    def _store(self, found: Iterable[Found]) -> Iterator[Outcome]:
        return store_all(
            self.source,
            self.memory.noting(without_furniture(self.source, found)),
            audience=self.options.audience,
            collection=self.options.collection,
            overwrite=self.options.overwrite,
        )

    def _gather(self) -> Iterator[Found]:
        walk, ledger = self.walk, self.ledger
        try:
            for visit in walk.visits():
                yield from self._take(visit)
            # A notice has no links, so what no link led to is asked for before it is given up.
            lost = [*filter(walk.may_visit, ledger.unseen())]
            unlinked = walk.complete
            for visit in walk.revisit(lost):
                if unlinked and visit.kind in (Kind.CONTENT, Kind.UNCHANGED):
                    visit = replace(visit, kind=Kind.UNLINKED, cause=_("No link leads to it."))
                yield from self._take(visit)
            alone = [address for address in self.copies if not self._is_stood_for(address)]
            for address in alone:
                self._follow_move(address)
            self.earlier.clear()
            for visit in walk.visit(alone):
                own = replace(visit, kind=Kind.CONTENT, target="") if visit.file else visit
                yield from self._take(own)
            if walk.gaps or any(each.kind == Kind.FAILED for each in ledger.others.values()):
                walk.check_site()
        except Halted as halt:  # The new pages that wait to be stored are sound.
            self.halt = halt

    def _take(self, visit: Visit) -> Iterator[Found]:
        self.options.progress()
        not_found = bool(visit.shown) and visit.shown == self.walk.not_found
        if not_found and visit.shown != self.walk.home:
            cause = _("The site says that there is no such page.")
            visit = replace(visit, kind=Kind.GONE, cause=cause)
        visit = self._placed(visit)
        self.ledger.note(visit, not_found=not_found)
        if visit.kind == Kind.UNCHANGED:
            self.memory.keep(visit.page)
            yield Outcome(ImportStatus.UNCHANGED, visit.address, document=visit.document)
        elif visit.kind != Kind.CONTENT or not visit.file:
            if visit.document:
                self.memory.keep_failure(visit.page)
            elif visit.page.pk or visit.page.links or visit.page.failed:
                visit.page.digest = ""
                self.memory.keep(visit.page)
        elif visit.document or (self.ledger.known and visit.address in self.redirected):
            pickle.dump((visit.page, replace(visit.file, styles={})), self.spool)
            self.held += 1
        else:
            self.memory.expect(visit.page)
            yield visit.address, visit.file

    def _placed(self, visit: Visit) -> Visit:
        """Content that the patterns leave out is unwanted, and a second copy of it is an alias."""
        address, text, scope = visit.address, visit.page.text, self.walk.scope
        if visit.kind == Kind.ALIAS:
            target = str(scope.own(URL(visit.target, encoded=True)))
            if visit.file:
                self.copies[address] = text
            else:
                self.redirected.add(target)
            # The starting address may lead to its own path on another origin.
            return replace(visit, target=target if target != address else visit.target)
        if visit.kind not in (Kind.CONTENT, Kind.UNCHANGED):
            return visit
        if not scope.wants(URL(address, encoded=True)):
            return replace(visit, kind=Kind.UNWANTED, cause=_("Its path is left out."))
        if (owner := self.owners.get(text) or self.earlier.get(text, address)) != address:
            self.copies[address] = text
            return replace(visit, kind=Kind.ALIAS, target=owner)
        self.owners[text] = address
        return visit

    def _is_stood_for(self, copy: str) -> bool:
        """Whether the address that a copy gave way to is a document with that text, or may be."""
        last, entry = self.ledger.end(copy)
        if entry and last in self.ledger.known and entry.kind == Kind.FAILED:
            return True
        canonical = self.ledger.known.get(last) != self.copies[copy]
        return last in self.ledger.standing and (canonical or self.copies[copy] in self.owners)

    def _follow_move(self, new: str) -> None:
        """Only the very same text, gone from one address and found at another, makes a move."""
        ledger, text = self.ledger, self.copies[new]
        old = self.earlier.get(text, "")
        if old not in ledger.known or old in ledger.standing or not ledger.has_left(old, new):
            return
        if (old in ledger.others or self.walk.complete) and self.memory.move(old, new):
            ledger.known[new] = ledger.known.pop(old)

    def _release(self) -> Iterator[Found]:
        doubtful = self.ledger.doubtful()
        self.spool.seek(0)
        for _count in range(self.held):
            page, file = pickle.load(self.spool)
            if page.address not in doubtful:
                self.memory.expect(page)
                yield page.address, self.walk.sheets.dress(file, page, again=True)

    def _settle(self) -> Iterator[Outcome]:
        ledger, scope = self.ledger, self.walk.scope
        for address, verdict in ledger.verdicts():
            entry = ledger.others.get(address)
            if address in ledger.known and verdict.remove:
                yield from self._remove(self.source, address, verdict.cause)
            elif address in ledger.known:
                cause = f"{verdict.cause} " + _("The earlier version stays.")
                yield Outcome(ImportStatus.REFUSED, address, cause)
            else:
                failed = entry and entry.kind == Kind.FAILED
                yield Outcome(ImportStatus.REFUSED if failed else SKIPPED, address, verdict.cause)
        for address in ledger.unseen():
            url = scope.own(URL(address, encoded=True))  # The site may since have gained TLS.
            if self.walk.complete or not (url and scope.wants(url)) or str(url) in ledger.standing:
                yield from self._remove(self.source, address, _("Its path is left out."))

    def _take_over(self) -> Iterator[Outcome]:
        """A site around this one may not run again for long, and may have more readers."""
        for outer, path in nesting.around(self.source):
            ours = Scope(self.walk.scope.start, include=[path])
            for address in map(str, outer.documents.values_list("key", flat=True)):
                if ours.wants(URL(address, encoded=True)):
                    yield from self._remove(outer, address, _("The copy from %s.") % outer)

    def _remove(self, source: Source, address: str, cause: str) -> Iterator[Outcome]:
        for document in source.documents.filter(key=address):
            if document.edited and not self.options.overwrite:
                document.outdated = True
                document.save(update_fields=["outdated"])
                yield Outcome(ImportStatus.KEPT, address, cause)
            else:
                document.delete()
                yield Outcome(REMOVED, address, cause)
