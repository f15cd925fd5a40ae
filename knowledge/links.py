"""Where a reader opens a passage. Making a link takes no query, and following one checks access."""

from functools import cache
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse


def link(
    fragment: int, document: int | None, url: str | None, page: int | None, last: int | None = None
) -> str:
    """The source's own address, or else the page that shows its text.

    For a passage of several fragments, give the `last` too. That page's address is absolute
    if `PARLOIR_URL` is set.
    """
    if url:
        paged = page and not urlsplit(url).fragment  # A PDF's address need not end in .pdf.
        return f"{url.rstrip('#')}#page={page}" if paged else url
    if document is None:
        return settings.PARLOIR_URL + _path("passage", fragment)
    # The page is for when an import has replaced the fragment.
    place = {"passage": fragment, "to": last != fragment and last, "page": page}
    query = "&".join(f"{name}={number:d}" for name, number in place.items() if number)
    return f"{settings.PARLOIR_URL}{_path('document', document)}?{query}#passage"


def _path(name: str, pk: int) -> str:
    return f"{_prefix(name)}{pk}"


@cache
def _prefix(name: str) -> str:
    """Reversing it for each of a question's passages would take a tenth of the search."""
    return reverse(name, args=[0]).removesuffix("0")
