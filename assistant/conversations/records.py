"""What the lists of conversations, gaps and tool calls share: they are large, and read-only."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.translation import gettext_lazy as _

from assistant.chat import topics
from assistant.conversations import privacy, spreadsheet
from assistant.models import Digest

MATCHES = 1000
WORDS = 8

Row = tuple[Any, Sequence[Any]]  # a primary key, and cells


class Choice(admin.SimpleListFilter):
    """A filter with fixed `options`, {value: (label, condition)}, which cost no query to list."""

    options: dict[str, tuple[Any, Q]]

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(value, label) for value, (label, _condition) in self.options.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        option = self.options.get(self.value() or "")
        return queryset.filter(option[1]) if option else queryset


def asked_by(visitors: Q) -> type[Choice]:
    class AskedBy(Choice):
        title, parameter_name = _("audience"), "by"
        options = {"staff": (_("Staff"), ~visitors), "visitors": (_("Visitors"), visitors)}

    return AskedBy


def matching(request: HttpRequest, digests: QuerySet[Digest], text: str, field: str) -> list[Any]:
    """The `field` of the latest questions that hold every word, whatever its case and accents."""
    if not (words := topics.normalise(text).split()):
        return []
    digests = privacy.readable(request, digests)
    for word in sorted(words, key=len, reverse=True)[:WORDS]:
        digests = digests.filter(topic__contains=word)
    return list(digests.order_by("-pk").values_list(field, flat=True)[: MATCHES + 1])


def capped(request: HttpRequest, *matches: list[Any]) -> set[Any]:
    """The keys to list. It says so when a search found more."""
    if any(len(found) > MATCHES for found in matches):
        message = _("Only the latest %(count)s matches are listed. Add a word to narrow them.")
        messages.warning(request, message % {"count": MATCHES})
    return {key for found in matches for key in found[:MATCHES]}


class Records(admin.ModelAdmin):
    actions: Any = ["export"]
    change_list_template = "conversations/records.html"
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    columns: Sequence[str]  # of the CSV

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # Django accepts any field in the address, which would let someone guess at hidden text.
        offered = [getattr(each, "parameter_name", each) for each in self.list_filter]
        field, _separator, test = lookup.partition("__")
        return field in offered and test in {"", "exact", "gte", "lt"}

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        words = search_term.strip()[:200]
        return self.search(request, queryset, words) if words else queryset, False

    def search(self, request: HttpRequest, queryset: QuerySet, words: str) -> QuerySet:
        raise NotImplementedError

    def rows(self, request: HttpRequest, keys: Sequence[Any]) -> Iterable[Row]:
        """The CSV's rows for these primary keys, which `export` puts in the list's order."""
        raise NotImplementedError

    @admin.action(description=_("Export as CSV"), permissions=["view"])
    def export(self, request: HttpRequest, queryset: QuerySet) -> StreamingHttpResponse:
        def in_order(part: Sequence[Any]) -> spreadsheet.Rows:
            place = {key: n for n, key in enumerate(part)}
            rows = sorted(self.rows(request, part), key=lambda row: place[row[0]])
            return [cells for _key, cells in rows]

        keys = list(queryset.values_list("pk", flat=True))
        return spreadsheet.download(f"{self.opts.model_name}s.csv", self.columns, keys, in_order)
