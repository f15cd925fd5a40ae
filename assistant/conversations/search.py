"""Finds a user's own conversations, by the words of a title or of one question with its answer."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.contrib.auth.models import User
from django.contrib.postgres.search import SearchQuery

from assistant.chat import withheld
from assistant.conversations import threads
from assistant.models import Turn, Wording
from assistant.models.words import ARTICLE, HAN, LONGEST_WORD, SEPARATORS, without_marks

SHOWN = 40
TURNS_READ = 1000  # the latest that match
BEFORE, EXCERPT = 20, 110  # characters


class _Lexemes(SearchQuery):
    """A query as it is written: PostgreSQL's parser would split its words in another way."""

    template = "(%(expressions)s)::tsquery"


@dataclass(frozen=True)
class Match:
    conversation: str
    title: str
    updated_at: datetime
    excerpt: str


@dataclass(frozen=True)
class Matches:
    results: list[Match]
    more: bool


def find(user: User, text: str) -> Matches:
    """The latest that hold every word, or its beginning. With no text, the latest of all."""
    owned, words = threads.owned(user), words_of(text)
    turns: dict[UUID, int] = {}
    if words:
        query = all_of(words)
        turns = _turns(user, query, words)
        titled = owned.filter(words=query).values_list("pk", flat=True)[: SHOWN + 1]
        owned = owned.filter(pk__in=[*turns, *titled])
    elif text.strip():
        owned = owned.none()
    found = list(owned.only("title", "updated_at")[: SHOWN + 1])
    quoted = Turn.objects.filter(pk__in=[turns[each.pk] for each in found if each.pk in turns])
    rows = quoted.annotate(hidden=withheld.from_owner(user))
    excerpts = {
        id: _excerpt(question if hidden else " · ".join(filter(None, [reply, question])), words)
        for id, question, reply, hidden in rows.values_list(
            "conversation", "question", "reply", "hidden"
        )
    }
    results = [Match(str(c.pk), str(c), c.updated_at, excerpts.get(c.pk, "")) for c in found]
    return Matches(results[:SHOWN], more=len(results) > SHOWN)


def all_of(words: list[str]) -> SearchQuery:
    either = (" | ".join(f"'{form}':*" for form in _forms(word)) for word in words)
    return _Lexemes(" & ".join(f"({each})" for each in either))


def _turns(user: User, query: SearchQuery, words: list[str]) -> dict[UUID, int]:
    """Each conversation's latest match. A withheld answer's words find nothing."""
    matching = Wording.objects.filter(owner=user.pk, words=query).order_by("-turn_id")
    rows = Turn.objects.filter(pk__in=list(matching.values_list("turn", flat=True)[:TURNS_READ]))
    return {
        conversation: id
        for id, conversation, question, hidden in rows.annotate(
            hidden=withheld.from_owner(user)
        ).values_list("pk", "conversation", "question", "hidden")
        if not hidden or all(_forms(word)[-1] in _fold(question) for word in words)
    }


def _fold(text: str) -> str:
    return without_marks(text).lower()


def words_of(text: str) -> list[str]:
    words = []
    for word in re.sub(f"{HAN}+", r" \g<0> ", re.sub(SEPARATORS, " ", _fold(text))).split():
        pairs = re.findall(f"(?=({HAN}{HAN}))", word)
        words += pairs or [word[:LONGEST_WORD]]
    return list(dict.fromkeys(words))


def _forms(word: str) -> list[str]:
    return [*dict.fromkeys([word, re.sub(f"^{ARTICLE}(?=..)", "", word)])]


def _excerpt(text: str, words: list[str]) -> str:
    """From a little before the longest word, without Markdown's marks."""
    text = " ".join(re.sub(r"[*`#>|\\]| ?\[\d+\]", "", text).split())
    folded = _fold(text)
    place = max(folded.find(_forms(max(words, key=len))[-1]), 0)
    # Folding changes lengths: find the place in the text as it was written.
    place = bisect_left(range(len(text)), place, key=lambda end: len(_fold(text[:end])))
    start = max(place - BEFORE, 0)
    if start:
        start = text.find(" ", start, place) + 1 or start
    return "…" * bool(start) + text[start : start + EXCERPT]
