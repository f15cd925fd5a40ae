"""Text into search terms, in any language, with no stemmer and no language label.

A term is four letters of a word whose edges are marked; Chinese gives single characters and pairs.
The work is done in NumPy, which leaves the interpreter free to serve streams.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

_SPACE, _ACCENT, _LETTER, _IDEOGRAPH = range(4)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def terms_of(text: str) -> set[int]:
    return set((occurrences([text]) >> 32).tolist())


def occurrences(texts: Sequence[str]) -> NDArray[np.uint64]:
    """Every term of every text: its hash in the high 32 bits, the text's index in the low ones."""
    folded = [_fold(text) for text in texts]
    codes = np.frombuffer(b"".join(folded) + _fold("  "), np.uint16)
    owners = np.repeat(np.arange(len(texts) + 1, dtype=np.uint32), [*map(_units, folded), 3])
    kinds = _kinds()[codes]
    kept = kinds != _ACCENT
    codes, owners, kinds = codes[kept], owners[kept], kinds[kept]

    letters = np.where(kinds == _LETTER, codes, 0)
    windows = np.ndarray(len(letters) - 3, np.uint64, letters, strides=(2,))
    starts = np.flatnonzero((letters[1:-2] > 0) & (letters[2:-1] > 0))
    # A digit or letter on its own ("floor 3") fills no window.
    lone = np.flatnonzero((letters[1:-1] > 0) & (letters[:-2] == 0) & (letters[2:] == 0)) + 1
    singles = np.concatenate([lone, np.flatnonzero(kinds == _IDEOGRAPH)])
    pairs = np.flatnonzero((kinds[:-1] == _IDEOGRAPH) & (kinds[1:] == _IDEOGRAPH))
    doubles = codes[pairs].astype(np.uint64) << 16 | codes[pairs + 1]

    terms = np.concatenate([windows[starts], codes[singles], doubles])
    places = np.concatenate([starts + 1, singles, pairs])
    return (terms * _SCRAMBLE) >> 32 << 32 | owners[places]


def _fold(text: str) -> bytes:
    return f" {unicodedata.normalize('NFKD', text).casefold()}".encode("utf-16-le", "replace")


def _units(folded: bytes) -> int:
    return len(folded) // 2


@cache
def _kinds() -> NDArray[np.uint8]:
    def kind(character: str) -> int:
        if unicodedata.combining(character) or character in "\u0640\u00ad":  # Tatweel, soft hyphen.
            return _ACCENT
        if unicodedata.category(character)[0] not in "LMN":
            return _SPACE
        return _IDEOGRAPH if "\u3040" <= character <= "\u9fff" else _LETTER

    return np.array([kind(chr(code)) for code in range(0x10000)], np.uint8)
