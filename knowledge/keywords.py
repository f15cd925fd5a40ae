"""BM25 over segments: small indexes that never change, so that an edit rebuilds only one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from knowledge.terms import occurrences

K1, B = 1.2, 0.75


@dataclass(frozen=True, eq=False)
class Segment:
    ids: NDArray[np.int64]
    lengths: NDArray[np.float32]
    terms: NDArray[np.uint32]
    # Term number n occurs in `rows[starts[n]:starts[n + 1]]`, as often as `counts` says there.
    starts: NDArray[np.uint32]
    rows: NDArray[np.uint16]
    counts: NDArray[np.uint8]

    @classmethod
    def of(cls, ids: Sequence[int], texts: Sequence[str]) -> "Segment":
        found = occurrences(texts)
        lengths = np.bincount(found.astype(np.uint16), minlength=len(ids))
        postings, counts = np.unique(found, return_counts=True)
        terms, spread = np.unique((postings >> 32).astype(np.uint32), return_counts=True)
        return cls(
            np.array(ids, np.int64),
            lengths.astype(np.float32),
            terms,
            np.append(0, np.cumsum(spread)).astype(np.uint32),
            postings.astype(np.uint16),
            np.minimum(counts, 255).astype(np.uint8),
        )


class Keywords:
    """What one audience can search. Its statistics come from these segments and no others."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self._segments = [segment for segment in segments if len(segment.terms)]
        self.ids = np.concatenate([np.zeros(0, np.int64), *(s.ids for s in self._segments)])
        average = sum(s.lengths.sum() for s in self._segments) / max(len(self.ids), 1)
        self._norms = [K1 * (1 - B + B * s.lengths / average) for s in self._segments]

    def scores(self, text: str) -> NDArray[np.float64]:
        """For each of `ids`, its share from 0 to 1 of the best score that this text could give."""
        terms = np.unique(occurrences([text]) >> 32).astype(np.uint32)
        if not len(terms) or not len(self.ids):
            return np.zeros(len(self.ids))
        spans = []
        for s in self._segments:
            spans.append(
                (
                    s.starts[s.terms.searchsorted(terms)].astype(int),
                    s.starts[s.terms.searchsorted(terms, "right")].astype(int),
                )
            )
        spread = sum(b - a for a, b in spans)
        weights = np.log1p((len(self.ids) - spread + 0.5) / (spread + 0.5))
        weights /= weights.sum()
        out = []
        for s, norms, (a, b) in zip(self._segments, self._norms, spans, strict=True):
            cuts = list(map(slice, a.tolist(), b.tolist()))
            rows = np.concatenate([s.rows[c] for c in cuts], dtype=np.intp)
            counts = np.concatenate([s.counts[c] for c in cuts], dtype=np.float32)
            gains = np.repeat(weights, b - a) * (counts / (counts + norms[rows]))
            out.append(np.bincount(rows, gains, len(s.ids)))
        return np.concatenate(out)
