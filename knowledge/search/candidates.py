"""Fetches the nearest vectors and the keyword candidates' text, and checks their audience."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from django.db import connection

from knowledge.access import Access
from knowledge.models import LONGEST_PASSAGE, Audience

COUNT = 12  # From keywords, and from each vector.

# Without a sort, the planner has only the vector index, even before statistics exist. An iterative
# scan goes on past deleted rows and vectors of another model.
_SETTINGS = """SET LOCAL enable_sort = off; SET LOCAL hnsw.ef_search = %(breadth)s;
SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.max_scan_tuples = 4000;"""


class Candidate(NamedTuple):
    id: int
    title: str
    content: str
    url: str
    page: int | None
    note: bool
    cosines: tuple[float | None, ...]  # One for each vector; None without one of the same model.


def fetch(
    access: Access, ids: Sequence[int], vectors: Sequence[str], model: str, size: int
) -> tuple[int, list[Candidate]]:
    """The version of the knowledge, and those candidates that may be read."""
    breadth = 40 if size < 5000 else 100  # A large graph needs a wider walk for the same recall.
    values = {f"vector{n}": vector for n, vector in enumerate(vectors)}
    values |= {"ids": f"{{{','.join(map(str, ids))}}}", "model": model, "breadth": str(breadth)}
    with connection.cursor() as cursor:
        cursor.execute(_sql(access.audience == Audience.STAFF, len(vectors)), values)
        rows = cursor.set_result(-1).fetchall()
    found = [Candidate._make((*row[1:7], row[7:])) for row in rows if row[1] is not None]
    return rows[0][0], found


@cache
def _sql(staff: bool, vectors: int) -> str:
    # These are the conditions of the two vector indexes.
    visible = "searchable AND id > 0" if staff else "searchable AND audience = 'public'"
    distances = [f"embedding <=> %(vector{n})s" for n in range(vectors)]
    cosines = "".join(
        f", CASE WHEN embedding_model = %(model)s THEN 1 - ({distance}) END"
        for distance in distances
    )
    nearest = "".join(
        f""" || ARRAY(SELECT id FROM ai_knowledge WHERE {visible} AND embedding_model = %(model)s
                      ORDER BY {distance} LIMIT {COUNT})"""
        for distance in distances
    )
    return f"""{_SETTINGS if vectors else ""}
        SELECT number, id, {_inherited("title")}, left(content, {LONGEST_PASSAGE}),
            {_inherited("url")}, page, note {cosines}
        FROM (SELECT number FROM knowledge_version LIMIT 1) AS version
        LEFT JOIN ai_knowledge
        ON {visible} AND id = ANY(%(ids)s::bigint[] {nearest})"""


def _inherited(column: str) -> str:
    of_document = f"SELECT {column} FROM knowledge_document WHERE id = document_id"
    return f"coalesce(nullif({column}, ''), ({of_document}), '')"
