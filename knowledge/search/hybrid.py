"""Hybrid search: `embed_query` on the event loop, then `search` on a database thread."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from knowledge.access import Access
from knowledge.embedding.protocol import EmbeddingError, embedder, literal, unit_vectors
from knowledge.importing.text import clean, web_address
from knowledge.search import candidates, freshness, ranking
from knowledge.search.index import Index

logger = logging.getLogger(__name__)

# The question's vector, then its context's when it has one.
Vectors = NDArray[np.float32]

_LONGEST_QUERY, _LONGEST_CONTEXT = 2000, 500  # Characters.
DEADLINE = 1.0  # Seconds.
_next_warning = 0.0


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
    # That of the knowledge, or None if asking again could find better: then cache nothing.
    version: int | None


async def embed_query(query: str, context: str = "") -> Vectors | None:
    """None when there is no embedder, or it fails or is slow: keywords then answer alone."""
    global _next_warning
    texts = query_texts(query, context)
    if (source := embedder()) is None or not texts[0]:
        return None
    try:
        async with asyncio.timeout(DEADLINE):
            return unit_vectors(await source.queries(texts))
    except (EmbeddingError, TimeoutError) as error:
        if time.monotonic() > _next_warning:
            _next_warning = time.monotonic() + 60
            why = str(error) or f"The embedder took over {DEADLINE} s."
            logger.warning("Searching by keywords alone: %s", why)
        return None


def search(
    query: str, access: Access, vector: Vectors | None = None, *, context: str = ""
) -> Results:
    """Up to four passages. `context` is what was asked just before."""
    index = freshness.current()
    results, number = search_in(index, query, access, vector, context)
    if number != index.number and (newer := freshness.catch_up()) is not index:
        results, number = search_in(newer, query, access, vector, context)
    return results


def search_in(
    index: Index, query: str, access: Access, vectors: Vectors | None, context: str = ""
) -> tuple[Results, int]:
    """The results, and the version of the knowledge that the database now has."""
    corpus = index.corpora[access.audience]
    keywords = corpus.keywords
    matches = [keywords.match(text) for text in query_texts(query, context)]
    guess = ranking.in_context([ranking.KEYWORDS_ALONE * m.scores for m in matches], matches[0])
    ids = keywords.best(guess, candidates.COUNT)
    literals = [] if vectors is None else [literal(vector) for vector in vectors]
    number, found = candidates.fetch(access, ids, literals, index.model, len(keywords.ids))
    found.sort()

    scores, ids = [], [each.id for each in found]
    for n, match in enumerate(matches):
        lift = np.full(len(found), np.nan)
        if vectors is not None and n < len(vectors):
            cosines = np.array([each.cosines[n] for each in found], float)
            lift = ranking.lifts(cosines, vectors[n], corpus)
        scores.append(ranking.fuse(keywords.pick(match.scores, ids), lift))
    final = ranking.in_context(scores, matches[0])
    chosen = _answers_first(ranking.choose(found, final, matches[0]), found)
    passages = tuple(_passage(found[n], final[n]) for n in chosen)
    hybrid = any(each.cosines and each.cosines[0] is not None for each in found)
    settled = number == index.number and (vectors is not None or not index.model)
    return Results(passages, "hybrid" if hybrid else "keyword", number if settled else None), number


def query_texts(query: str, context: str) -> list[str]:
    """The question, then its context when it has one."""
    context = clean(context).strip()[-_LONGEST_CONTEXT:]
    return [clean(query).strip()[:_LONGEST_QUERY], *filter(None, [context])]


def _answers_first(chosen: Sequence[int], found: list[candidates.Candidate]) -> list[int]:
    """A FAQ row's other columns share its title, and being short they may outrank its answer."""
    ranks = {n: rank for rank, n in enumerate(chosen)}
    answers = {found[n].title: ranks[n] for n in chosen if not found[n].note}
    for n in chosen:
        if found[n].note:
            ranks[n] = max(ranks[n], answers.get(found[n].title, 0))
    return sorted(chosen, key=lambda n: (ranks[n], found[n].note))


def _passage(found: candidates.Candidate, score: float) -> Passage:
    title = found.title
    if found.page:
        title = _("%(title)s, page %(page)s") % {"title": title, "page": found.page}
    # SQL can write any address, and this one becomes a link.
    url = web_address(found.url) or None
    return Passage(found.id, title, found.content, url, round(float(score), 4))
