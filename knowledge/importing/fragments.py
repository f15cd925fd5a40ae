"""Making a document's fragments match its new pieces, with as few writes as that takes."""

from collections import defaultdict
from typing import Any

from django.db import connection

from knowledge.importing.blocks import Piece
from knowledge.models import Audience, Document, Fragment

# Rewriting a row indexes its vector again. Gaps let a new piece in without moving all the rest.
GAP = 1000
INSERT = """
    COPY ai_knowledge (document_id, title, content, page, url, position, audience, enabled)
    FROM STDIN
"""
MOVE = """
    UPDATE ai_knowledge SET page = new.page, url = new.url, position = new.position
    FROM unnest(%s::bigint[], %s::int[], %s::text[], %s::int[]) AS new (id, page, url, position)
    WHERE ai_knowledge.id = new.id
"""


def replace_fragments(document: Document, pieces: list[Piece]) -> None:
    """A fragment whose text is still there stays, with its vector. Call it in a transaction."""
    old: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
    columns = "id", "title", "content", "page", "url", "position", "withheld", "enabled"
    for row in document.fragments.order_by("-position").values_list(*columns, named=True):
        old[row.title, row.content].append(row)
    step, position = 1 if old else GAP, 0
    added, moved = [], []
    for piece in pieces:
        if twins := old.get((piece.title, piece.content)):
            row = twins.pop()
            position = max(position + 1, row.position)
            if (row.page, row.url, row.position) != (piece.page, piece.url, position):
                moved.append((row.id, piece.page, piece.url, position))
        else:
            position += step
            added.append((piece, position))
    gone = [row for rows in old.values() for row in rows]
    Fragment.objects.filter(pk__in=[row.id for row in gone]).delete()
    if moved:
        with connection.cursor() as cursor:
            cursor.execute(MOVE, [list(column) for column in zip(*moved, strict=True)])
    if added:
        _insert(document, added, gone)


def _insert(document: Document, added: list[tuple[Piece, int]], replaced: list[Any]) -> None:
    # What an admin has hidden stays hidden when the file rewords it.
    withheld = {row.title for row in replaced if row.withheld}
    disabled = {row.title for row in replaced if not row.enabled}
    with connection.cursor() as cursor, cursor.copy(INSERT) as copy:
        for piece, position in added:
            audience = Audience.STAFF if piece.title in withheld else document.audience
            text = piece.title, piece.content, piece.page, piece.url
            copy.write_row(
                (document.pk, *text, position, str(audience), piece.title not in disabled)
            )
