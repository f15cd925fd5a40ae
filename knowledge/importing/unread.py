"""Names what a reader could not read, for an import's report and the document's page."""

from collections import defaultdict
from collections.abc import Iterable

from django.utils.translation import gettext_lazy as _

from knowledge.importing.blocks import Unread
from knowledge.models import Document

KINDS = {
    "equation": _("equation"),
    "formula": _("formula with no saved value"),
    "picture": _("picture"),
    "form": _("form"),
    "scan": _("scanned page"),
    "attachment": _("attachment"),
    "object": _("embedded object"),
    "style": _("style sheet, which may hide text"),
    "condition": _("condition, which may hide text"),
    "cover": _("what a picture or a colour may hide"),
    "tables": _("whether this is one table or two"),
}


def of(document: Document) -> list[Unread]:
    return [Unread(**fields) for fields in document.unread]


def describe(unread: Iterable[Unread], most: int) -> list[str]:
    """A phrase for each kind, with at most so many of its places."""
    places: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for each in unread:
        page = _("page %d") % each.page if each.page else ""
        places[each.kind][" › ".join(filter(None, [page, each.place]))] = None
    phrases = []
    for kind, found in places.items():
        named = [*filter(None, found)]
        where = ", ".join(named[:most]) + ("…" if named[most:] else "")
        phrases.append(f"{KINDS[kind]} ({where})" if where else str(KINDS[kind]))
    return phrases
