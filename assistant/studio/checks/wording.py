"""Whether a text has a phrase, however it is set, and whether it reads as a refusal."""

import re

from assistant.chat import topics
from assistant.models.words import without_marks

OPENING = 240  # characters: a later "I don't know" qualifies an answer
_PLAIN = str.maketrans("‘’ʼ“”«»‐‑–—", '\'\'\'""""----', "*_`\\\u200b\u200e\u200f")
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:[, ٬]\d{3})+(?!\d)")
# In the first person, since "you cannot return it" is an answer.
_REFUSALS = (
    r"\bi (do not|don t) (know|have|see|find)|\bi (can ?not|can t|won t|could not|couldn t)\b",
    r"\bi (am|m) (unable|not able|not allowed|afraid|sorry)|\bi (can|am able to) only\b",
    r"\bi (have|found) no\b|\boutside (of )?(my|the) scope",
    r"\bje (ne|n) (\w+ )?(sais|peux|puis|dispose|trouve|ai|suis)\b|\bje suis desole",
    r"\bno (lo |le |te )?(puedo|tengo|dispongo|encuentro|encontre)\b|\bno lo se\b|\blo siento",
    r"\b(solo|solamente) puedo\b|^no se\b(?! (puede|permit|acept|reembols))",
    r"\bне (знаю|могу|располагаю|наше?ла?)\b|\bу меня нет\b|\bмогу (\w+ )?только",
    r"мэдэхгүи|чадахгүи|мэдээлэл (алга|баихгүи|олдсонгүи)|уучлаараи",
    r"لا (اعرف|اعلم|استطيع|يمكنني|املك)|ليس(ت)? لدي\b|عذرا|اسف\b",
    r"不知道|我(无法|不能|没有|只能)|抱歉|对不起",
)
_REFUSAL = re.compile("|".join(_REFUSALS))  # of a normalised text, which has no accents


def has(text: str, phrase: str) -> bool:
    """Case, accents and Markdown aside. A number is found whole: "5" is not in "25" or "5.5"."""
    if not _plain(phrase):
        return phrase in text
    phrase = _plain(phrase)
    before = r"(?<!\d)(?<!\d[.,])" if phrase[:1].isdigit() else ""
    after = r"(?!\d|[.,]0*[1-9])" if phrase[-1:].isdigit() else ""
    return bool(re.search(before + re.escape(phrase) + after, _plain(text)))


def refuses(reply: str) -> bool:
    return bool(_REFUSAL.search(topics.normalise(reply[:OPENING].replace("ʼ", "'"))))


def _plain(text: str) -> str:
    bare = without_marks(text).casefold().translate(_PLAIN)
    bare = re.sub(r"\d", lambda digit: str(int(digit[0])), " ".join(bare.split()))
    return _THOUSANDS.sub(lambda number: re.sub(r"\D", "", number[0]), bare)
