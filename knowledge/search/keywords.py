"""BM25 over segments: small indexes that never change, so that an edit rebuilds only one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from knowledge.search.terms import occurrences, terms_of

K1, B = 1.2, 0.9
TITLE_WEIGHT = 4


@dataclass(frozen=True, eq=False)
class Segment:
    ids: NDArray[np.int64]
    fingerprints: NDArray[np.int64]
    lengths: NDArray[np.float32]
    terms: NDArray[np.uint32]
    # Term number n occurs in `rows[starts[n]:starts[n + 1]]`, as often as `counts` says there.
    starts: NDArray[np.int32]
    rows: NDArray[np.uint16]
    counts: NDArray[np.uint8]

    @classmethod
    def of(cls, fragments: Sequence[tuple[int, int, str, str]]) -> Self:
        """From the id, fingerprint, title and content of each."""
        ids, fingerprints, titles, contents = zip(*fragments, strict=True)
        found = np.concatenate([occurrences(contents), *[occurrences(titles)] * TITLE_WEIGHT])
        postings, counts = np.unique(found, return_counts=True)
        terms, spread = np.unique((postings >> 32).astype(np.uint32), return_counts=True)
        return cls(
            ids=np.array(ids),
            fingerprints=np.array(fingerprints),
            lengths=np.bincount(found.astype(np.uint16), minlength=len(ids)).astype(np.float32),
            terms=terms,
            starts=np.append(0, np.cumsum(spread)).astype(np.int32),
            rows=postings.astype(np.uint16),
            counts=np.minimum(counts, 255).astype(np.uint8),
        )

    def spans(self, terms: NDArray[np.uint32]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Where the postings of each term start, and how many there are."""
        starts = self.starts[self.terms.searchsorted(terms)]
        return starts, self.starts[self.terms.searchsorted(terms, "right")] - starts


@dataclass(frozen=True)
class Match:
    # For each fragment, from 0 to 1: its share of the best score that the text could give.
    scores: NDArray[np.float64]
    terms: set[int]
    known: float  # The share of those terms that some fragment has.


class Keywords:
    """What one audience can search. Its statistics come from these segments and no others."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self._segments = segments
        self.ids = np.concatenate([np.zeros(0, np.int64), *(each.ids for each in segments)])
        self._order = self.ids.argsort()
        self._sorted = self.ids[self._order]
        average = (1 + sum(float(each.lengths.sum()) for each in segments)) / max(len(self.ids), 1)
        self._norms = [K1 * (1 - B + B * each.lengths / average) for each in segments]

    def match(self, text: str) -> Match:
        terms = terms_of(text)
        if not terms or not len(self.ids):
            return Match(np.zeros(len(self.ids)), terms, 0)
        wanted = np.array(sorted(terms), np.uint32)
        spans = [segment.spans(wanted) for segment in self._segments]
        spread = np.sum([sizes for _, sizes in spans], axis=0)
        # Among a handful of fragments, plain idf gives the words that they have almost no weight.
        weights = np.log((len(self.ids) + 3) / (np.maximum(spread, 1) + 0.5))
        weights /= weights.sum()
        scores = []
        for segment, norms, (starts, sizes) in zip(self._segments, self._norms, spans, strict=True):
            ends = sizes.cumsum()
            places = np.arange(ends[-1]) + (starts - ends + sizes).repeat(sizes)
            rows = segment.rows.take(places).astype(np.intp)
            counts = segment.counts.take(places).astype(np.float32)
            gains = weights.repeat(sizes) * (counts / (counts + norms.take(rows)))
            scores.append(np.bincount(rows, gains, len(norms)))
        return Match(np.concatenate(scores), terms, np.count_nonzero(spread) / len(terms))

    def best(self, scores: NDArray[np.float64], count: int) -> list[int]:
        """The ids of the fragments with the highest scores, in no order."""
        top = scores.argpartition(-count)[-count:] if len(scores) > count else scores.argsort()
        return self.ids[top[scores[top] > 0]].tolist()

    def pick(self, scores: NDArray[np.float64], ids: Sequence[int]) -> NDArray[np.float64]:
        """The scores of these fragments: 0 for one that is newer than the index."""
        if not len(self.ids):
            return np.zeros(len(ids))
        places = np.minimum(self._sorted.searchsorted(ids), len(self.ids) - 1)
        return scores[self._order[places]] * (self._sorted[places] == ids)
