"""Compare names without regard to case, accents or punctuation."""

import re
import unicodedata

# Letters that Unicode does not split into a base and an accent.
PLAIN = str.maketrans({"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ـ": ""})


def fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold().translate(PLAIN)
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", bare))
