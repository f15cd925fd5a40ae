"""Hybrid search."""

import asyncio
from dataclasses import dataclass
from typing import Literal

import numpy as np

from knowledge.embedding import EmbeddingError, embedder, literal
from knowledge.keywords import Keywords, Segment
from knowledge.models import Audience, Fragment


@dataclass(frozen=True)
class Passage:
    id: int
    title: str
    content: str
    url: str | None
    score: float


@dataclass(frozen=True)
class Results:
    passages: tuple[Passage, ...]
    mode: Literal["hybrid", "keyword"]
    # False when a moment later could give better passages: do not cache what is built on these.
    settled: bool = True


async def embed_query(query: str, context: str = "") -> str | None:
    if (source := embedder()) is None:
        return None
    try:
        async with asyncio.timeout(1):
            return literal(np.asarray(await source.queries([query]))[0])
    except (EmbeddingError, TimeoutError):
        return None


def search(query: str, audience: str, vector: str | None = None, *, context: str = "") -> Results:
    visible = Fragment.objects.filter(searchable=True)
    rows = list(visible if audience == Audience.STAFF else visible.filter(audience=Audience.PUBLIC))
    index = Keywords([Segment.of([r.id for r in rows], [f"{r.title} {r.content}" for r in rows])])
    ranked = sorted(zip(index.scores(query), rows, strict=False), key=lambda pair: -pair[0])[:4]
    found = (
        Passage(r.id, r.title, r.content, r.url or None, float(s)) for s, r in ranked if s > 0.1
    )
    return Results(tuple(found), "keyword")
