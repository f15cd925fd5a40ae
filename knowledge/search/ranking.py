"""How keywords and vectors become one score, and which passages are worth returning.

The constants are the same for every embedder. `docs/search.md` says how they were chosen.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from knowledge.search.candidates import Candidate
from knowledge.search.index import Corpus
from knowledge.search.keywords import Match
from knowledge.search.terms import terms_of

Scores = NDArray[np.float64]

TOP, KEPT = 8, 4
KEYWORD_WEIGHT = 2
KEYWORDS_ALONE = 3.2  # Puts a fragment with no vector on the same scale as the others.
FLOOR = 0.178
LONG_QUESTION = 60  # Terms: about fifteen words.
SHARED_TERMS = 0.4  # A passage with this share of the question's terms is close, however common.
FAR_BELOW = 0.4  # Of the best score.
CONFIDENT = 1.2  # A score that needs no help from context.

_FEW = 10  # Vectors: too few to show what is usual.
_UNRELATED = 0.6  # The highest cosine assumed of unrelated texts, when there are too few.


def lifts(cosines: Scores, vector: NDArray[np.float32], corpus: Corpus) -> Scores:
    """How far each cosine stands above the question's usual one, whatever the model's scale."""
    usual = np.einsum("ij,j->i", corpus.sample, vector)  # Unlike `@`, this starts no threads.
    if len(usual) < _FEW:
        base = np.sort(usual)[:-1].min(initial=_UNRELATED)
        return np.maximum(cosines - base, 0) / (1 - base)
    # Some models scatter unrelated texts widely, and a high cosine then means less.
    room = 1 - corpus.likeness
    return np.maximum(cosines - usual.mean(), 0) / max(room, room / 2 + 5 * usual.std(), 0.01)


def fuse(keywords: Scores, lift: Scores) -> Scores:
    """`lift` is NaN where there is no vector to compare."""
    return np.where(np.isnan(lift), KEYWORDS_ALONE * keywords, lift + KEYWORD_WEIGHT * keywords)


def in_context(scores: Sequence[Scores], question: Match) -> Scores:
    """The question's scores, raised by those of its context when there are any.

    Context counts in full for two or three words, and little from five or six. It favours what the
    question itself matches, and brings passages of its own only when the question finds little.
    """
    if len(scores) == 1 or not scores[1].any():
        return scores[0]
    own, context = scores
    brevity = min(max((22 - len(question.terms)) / 10, 0), 1)
    doubt = max(1 - own.max() / CONFIDENT, 0)
    return own + context / context.max() * ((0.3 + brevity) * own + 0.8 * brevity * doubt)


def choose(found: Sequence[Candidate], scores: Scores, question: Match) -> list[int]:
    """The places of the passages to return, best first: none when nothing is close."""
    top = np.argsort(-scores, kind="stable")[:TOP].tolist()
    if not top or not question.terms:
        return []
    best, crowd = scores[top[0]], scores[top[-1]] if len(top) == TOP else 0
    if best - crowd / 2 < _floor(question):
        shared = question.terms & terms_of(f"{found[top[0]].title} {found[top[0]].content}")
        if len(shared) < SHARED_TERMS * len(question.terms):
            return []
    return [place for place in top[:KEPT] if scores[place] >= FAR_BELOW * best]


def _floor(question: Match) -> float:
    """A question in the corpus's own language collects keyword points anywhere, so it needs more.

    No passage holds much of a long question, so that needs less.
    """
    return FLOOR * (1 + question.known**2) * min(LONG_QUESTION / len(question.terms), 1) ** 0.5
