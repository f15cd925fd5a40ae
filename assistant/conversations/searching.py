"""Finds questions by their words, whatever their case, accents and punctuation."""

from django.contrib import messages
from django.db import connection
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from assistant.conversations import privacy
from assistant.models import Digest

MATCHES = 1000
WORDS = 8


def latest(request: HttpRequest, digests: QuerySet[Digest], text: str, field: str) -> list[object]:
    """The `field` of the latest questions that hold every word of the text."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT assistant_normalise(%s)", [text])
        words = cursor.fetchone()[0].split()
    if not words:
        return []
    digests = privacy.readable(request, digests)
    for word in sorted(words, key=len, reverse=True)[:WORDS]:
        digests = digests.filter(topic__contains=word)
    found = list(digests.order_by("-pk").values_list(field, flat=True)[: MATCHES + 1])
    if len(found) > MATCHES:
        message = _("Only the latest %(count)s matches are listed. Add a word to narrow them.")
        messages.warning(request, message % {"count": MATCHES})
    return found[:MATCHES]
