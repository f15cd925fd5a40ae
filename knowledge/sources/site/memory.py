"""The rows that let the next run ask only for what has changed."""

from collections.abc import Container, Iterable, Iterator

from django.db import transaction
from django.db.models import OuterRef, Subquery, Value
from django.db.models.functions import Concat, Substr

from knowledge.importing.batch import Found
from knowledge.models import Fragment, Page, Source
from knowledge.sources.moves import rekey

LOT = 100
ALL = ["links", "failed", "etag", "modified", "text", "markup", "digest", "styles"]


class Memory:
    """A row is trusted only while its digest is its document's, so a killed run leaves no lie."""

    def __init__(self, source: Source) -> None:
        self.source, self.rows = source, Page.objects.filter(source=source)
        self._expected: dict[str, Page] = {}
        self._whole: dict[str, Page] = {}
        self._failures: dict[str, Page] = {}

    def texts(self) -> dict[str, str]:
        """For each document's address, the hash of its text, if that is known."""
        text = Subquery(self.rows.filter(address=OuterRef("key")).values("text"))
        found = self.source.documents.order_by("pk").values_list("key", text)
        return {str(address): text or "" for address, text in found}

    def keep(self, page: Page) -> None:
        self._whole[page.address] = page
        self._save(LOT)

    def keep_failure(self, page: Page) -> None:
        """For an address whose document stays as it was: the rest must go on describing that."""
        self._failures[page.address] = Page(
            source=self.source, address=page.address, failed=page.failed
        )

    def expect(self, page: Page) -> None:
        """Keep it once its file is on its way to be stored."""
        self._expected[page.address] = page

    def noting(self, found: Iterable[Found]) -> Iterator[Found]:
        for each in found:
            if isinstance(each, tuple):
                page = self._expected.pop(each[0])
                page.digest = each[1].digest
                self.keep(page)
            yield each
        self._save(1)

    @transaction.atomic
    def move(self, old: str, new: str) -> bool:
        """Its citations follow the document."""
        if not rekey(self.source.pk, old, new):
            return False
        document = self.source.documents.filter(key=new)
        anchored = Fragment.objects.filter(document__in=document, url__startswith=f"{old}#")
        anchored.update(url=Concat(Value(new), Substr("url", len(old) + 1)))
        document.filter(url=old).update(url=new)
        return True

    def forget_all_but(self, found: Container[str]) -> None:
        orphans = self.rows.exclude(address__in=self.source.documents.values("key"))
        lost = [pk for pk, address in orphans.values_list("pk", "address") if address not in found]
        self.rows.filter(pk__in=lost).delete()

    def _save(self, least: int) -> None:
        if len(self._whole) + len(self._failures) < least:
            return
        for pages, fields in (self._failures, ["failed"]), (self._whole, ALL):
            for page in pages.values():
                page.pk = None  # Its address is what finds the row.
            Page.objects.bulk_create(
                pages.values(),
                update_conflicts=True,
                unique_fields=["source", "address"],
                update_fields=fields,
            )
            pages.clear()
