"""How keywords and vectors become one score, and which passages are worth returning.

The constants are the same for every embedder. `docs/search.md` says how they were chosen.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from knowledge.index import Corpus
from knowledge.keywords import Match

Scores = NDArray[np.float64]

TOP, KEPT = 8, 4
KEYWORD_WEIGHT = 2
KEYWORDS_ALONE = 3.2  # Puts a fragment with no vector on the same scale as the others.
FLOOR = 0.155
CONFIDENT = 1.2  # A score that needs no help from context.
FAR_BELOW = 0.4  # Of the best score.
_FEW = 10  # Vectors: too few to show what is usual.
_UNRELATED = 0.6  # The cosine that is assumed of unrelated texts when nothing better is known.


def lifts(cosines: Scores, vector: NDArray[np.float32], corpus: Corpus) -> Scores:
    """How far each cosine stands above the question's usual one, whatever the model's scale."""
    usual = np.einsum("ij,j->i", corpus.sample, vector)  # Unlike `@`, this starts no threads.
    if len(usual) < _FEW:
        base = np.sort(usual)[:-1].min(initial=_UNRELATED)
        return np.maximum(cosines - base, 0) / (1 - base)
    scale = (1 - corpus.likeness) / 2 + 5 * usual.std()
    return np.maximum(cosines - usual.mean(), 0) / max(scale, 0.01)


def fuse(keywords: Scores, lift: Scores) -> Scores:
    return np.where(np.isnan(lift), KEYWORDS_ALONE * keywords, lift + KEYWORD_WEIGHT * keywords)


def in_context(scores: Sequence[Scores], question: Match) -> Scores:
    """The question's scores, raised by those of its context when there are any.

    Context counts in full for two or three words, and little from five or six. It favours what the
    question itself matches, and brings passages of its own only when the question finds little.
    """
    if len(scores) == 1 or not scores[1].any():
        return scores[0]
    own, context = scores
    brevity = min(max((22 - question.terms) / 12, 0), 1)
    doubt = max(1 - own.max() / CONFIDENT, 0)
    return own + context / context.max() * (max(brevity, 0.3) * own + 0.8 * brevity * doubt)


def choose(scores: Scores, match: Match) -> list[int]:
    """The places of the passages to return, best first: none when nothing stands out."""
    top = np.argsort(-scores, kind="stable")[:TOP].tolist()
    if not top:
        return []
    best, crowd = scores[top[0]], scores[top[-1]] if len(top) == TOP else 0
    # A question in the corpus's own words collects keyword points anywhere, so it needs more.
    if best - crowd / 2 < FLOOR * (1 + match.known):
        return []
    return [place for place in top[:KEPT] if scores[place] >= FAR_BELOW * best]
