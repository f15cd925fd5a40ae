"""How keywords and vectors become one score, and which passages are worth returning.

The constants are the same for every embedder. `docs/search-quality.md` says how they were chosen.
"""

import numpy as np
from numpy.typing import NDArray

from knowledge.search.index import Corpus
from knowledge.search.keywords import Match, Scores

KEYWORD_WEIGHT = 1.25
KEYWORDS_ALONE = 3  # Puts a fragment with no vector on the same scale as the others.
CROWD, CROWD_SHARE = 8, 25  # The best must stand out from the 8th, or from the top twenty-fifth.
FLOOR = 0.127
LONG_QUESTION = 60  # Terms: about fifteen words.
CLOSE = 0.5  # A passage that holds this share of the question's subject is close, however common.
SOUND, SURE_LIFT = 0.51, 0.35  # Below both that share and that lift, a match is weak.
CLEAR = 0.8  # With this share of the subject, the best passage needs little company.
FAR_BELOW, FAR_BELOW_CLEAR = 0.35, 0.5  # Of the best score.

_FEW = 10  # Vectors: too few to show what is usual.
_UNRELATED = 0.6  # The highest cosine assumed of unrelated texts, when there are too few.


def lifts(cosines: Scores, vector: NDArray[np.float32], corpus: Corpus) -> Scores:
    """How far each cosine stands above the question's usual one, whatever the model's scale."""
    sample = corpus.sample[:, : len(vector)]  # Less its padding.
    # Unlike `@`, this starts no threads.
    usual = np.einsum("ij,j->i", sample, vector[: sample.shape[1]])
    if len(usual) < _FEW:
        base = np.sort(usual)[:-1].min(initial=_UNRELATED)
        return np.maximum(cosines - base, 0) / (1 - base)
    # Some models scatter unrelated texts widely, and a high cosine then means less.
    room = 1 - corpus.likeness
    return np.maximum(cosines - usual.mean(), 0) / max(room, room / 2 + 5 * usual.std(), 0.01)


def fuse(keywords: Scores, lift: Scores) -> Scores:
    """`lift` is NaN where there is no vector to compare."""
    return np.where(np.isnan(lift), KEYWORDS_ALONE * keywords, lift + KEYWORD_WEIGHT * keywords)


def stands_out(scores: Scores, question: Match, fragments: int) -> bool:
    """A question in the corpus's own language collects keyword points anywhere, so it needs more.

    No passage holds much of a long question, so that needs less.
    """
    top, rank = np.sort(scores)[::-1], max(CROWD, fragments // CROWD_SHARE)
    crowd = top[rank - 1] if len(top) >= rank else 0
    length = min(LONG_QUESTION / max(question.size, 1), 1)
    return top[0] - crowd / 2 >= FLOOR * (1 + question.known**2) * length**0.5


def worth_sending(scores: Scores, *, clear: bool) -> list[int]:
    """Their places, best first."""
    least = (FAR_BELOW_CLEAR if clear else FAR_BELOW) * scores.max()
    return [n for n in np.argsort(-scores, kind="stable").tolist() if scores[n] >= least > 0]
