"""What a process keeps of the knowledge in order to search it, and how that is brought up to date.

It holds no text. It only suggests fragments: the database decides which may be returned.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from knowledge.models import DIMENSIONS, Audience, Fragment, Version
from knowledge.search.keywords import Keywords, Segment

SEGMENT_SIZE = 2048
_SAMPLE_SIZE = 128


@dataclass(frozen=True)
class Corpus:
    """The fragments that one audience may see."""

    keywords: Keywords
    # A few unit vectors, which show how alike this model finds any two texts here.
    sample: NDArray[np.float32]
    likeness: float

    @classmethod
    def of(cls, segments: Sequence[Segment], model: str) -> Self:
        keywords = Keywords(segments)
        hashes = np.concatenate([np.zeros(0, np.int64), *(each.fingerprints for each in segments)])
        sample = _vectors(keywords.ids[hashes.argsort()[:_SAMPLE_SIZE]].tolist(), model)
        size = len(sample)
        pairs = float(np.square(sample.sum(axis=0)).sum()) - size
        return cls(keywords, sample, pairs / max(size * (size - 1), 1))


@dataclass(frozen=True)
class Index:
    number: int | None = None
    texts: int | None = None
    model: str = ""
    segments: Mapping[str, list[Segment]] = field(default_factory=dict)
    corpora: Mapping[str, Corpus] = field(default_factory=dict)

    def updated(self, model: str) -> "Index":
        # The version is read first: a change made during the update makes the result out of date.
        number, texts = Version.objects.values_list("number", "texts").get()
        if (number, model) == (self.number, self.model):
            return self
        segments = self.segments
        if texts != self.texts:
            segments = {name: _updated(segments.get(name, []), name) for name in Audience.values}
        public, staff = segments[Audience.PUBLIC], segments[Audience.STAFF]
        corpora = {
            Audience.PUBLIC.value: Corpus.of(public, model),
            Audience.STAFF.value: Corpus.of(public + staff, model),
        }
        return Index(number, texts, model, segments, corpora)


def _updated(segments: list[Segment], audience: str) -> list[Segment]:
    """Keep the segments whose fragments have not changed, and index the others afresh."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT string_agg(int8send(id) || int8send(fingerprint), '')
            FROM ai_knowledge WHERE searchable AND audience = %s""",
            [audience],
        )
        ids, hashes = np.frombuffer(cursor.fetchone()[0] or b"", ">i8").reshape(-1, 2).T
    live = np.sort(ids ^ hashes)
    kept = [each for each in segments if _holds(live, each.ids ^ each.fingerprints)]
    # Small segments slow searches down. Each joins the new one once that has caught up with it.
    kept.sort(key=lambda each: len(each.ids), reverse=True)
    loose = len(ids) - sum(len(each.ids) for each in kept)
    while kept and 0 < len(kept[-1].ids) <= min(4 * loose, SEGMENT_SIZE // 2):
        loose += len(kept.pop().ids)

    indexed = np.concatenate([ids[:0], *(each.ids for each in kept)])
    missing = np.sort(ids[~np.isin(ids, indexed)])
    rows = Fragment.objects.values_list("id", "fingerprint", "title", "content")
    for start in range(0, len(missing), SEGMENT_SIZE):
        if fragments := list(rows.filter(pk__in=missing[start : start + SEGMENT_SIZE].tolist())):
            kept.append(Segment.of(fragments))
    return kept


def _holds(ordered: NDArray[np.int64], values: NDArray[np.int64]) -> bool:
    return bool((ordered.searchsorted(values) < ordered.searchsorted(values, "right")).all())


def _vectors(ids: list[int], model: str) -> NDArray[np.float32]:
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT string_agg(substr(halfvec_send(l2_normalize(embedding)), 5), '' ORDER BY id)
            FROM ai_knowledge WHERE id = ANY(%s) AND embedding_model = %s""",
            [ids, model],
        )
        packed = cursor.fetchone()[0] or b""
    return np.frombuffer(packed, ">f2").astype(np.float32).reshape(-1, DIMENSIONS)
