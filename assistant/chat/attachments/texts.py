"""An attachment's text with its keyword index, which each process keeps for a few minutes."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath
from uuid import UUID

import numpy as np
from cachetools import TTLCache

from assistant.chat.attachments.reading import LONGEST, size
from assistant.database import visit
from assistant.models import Attachment
from knowledge.importing.blocks import Piece
from knowledge.search import followups, ranking
from knowledge.search.candidates import Candidate
from knowledge.search.fillers import content_words
from knowledge.search.hybrid import query_texts
from knowledge.search.keywords import Keywords, Segment
from knowledge.search.passages import Passage, Ranked, joined

SEPARATOR = " › "
JOINED = 4  # pieces at most in a passage, or a citation could point at a whole file


class Text:
    """Pieces are known by their place in it."""

    def __init__(self, name: str, pieces: Sequence[Piece]) -> None:
        self.name, self.pieces = name, pieces
        self.sizes = [size([piece]) for piece in pieces]
        self.size = sum(self.sizes)

    def search(self, query: str, context: str = "") -> dict[int, float]:
        """The pieces that have to do with the question, best first, with their scores."""
        if not self.pieces:
            return {}
        question, *earlier = query_texts(query, context)
        match = self._keywords.match(question)
        scores, best = match.scores, self.pieces[int(match.scores.argmax())]
        for text in earlier:
            held = match.share_in(f"{best.title} {best.content}"), match.share_in(best.title)
            lean = followups.leaning(question, len(content_words(question)), *held)
            scores = followups.in_context(scores, self._keywords.match(text).scores, lean)
        return {n: float(scores[n]) for n in ranking.worth_sending(scores, clear=False)}

    def answers(self, query: str, place: int) -> bool:
        """Whether this piece holds enough of the question to be more than the closest."""
        piece, match = self.pieces[place], self._keywords.match(*query_texts(query, ""))
        return match.share_in(f"{piece.title} {piece.content}") >= ranking.SOUND

    def passages(self, scores: dict[int, float]) -> list[Passage]:
        """Of these pieces, with neighbours joined. They have no page to be opened on."""
        ranked = [Ranked(self._candidate(n), score, n + n // JOINED) for n, score in scores.items()]
        return [replace(each, link="", origins=frozenset()) for each in joined(ranked)]

    @cached_property
    def _keywords(self) -> Keywords:
        rows = [(n, 0, piece.title, piece.content) for n, piece in enumerate(self.pieces)]
        places = np.arange(len(rows))
        # Each piece counts as a document, or the whole file's score would lift them all alike.
        return Keywords([Segment.of(rows)], np.column_stack([places] * 3))

    def _candidate(self, place: int) -> Candidate:
        piece, stem = self.pieces[place], PurePath(self.name).stem
        headings = [each for each in piece.title.split(SEPARATOR) if each not in {"", stem}]
        title = SEPARATOR.join([self.name, *headings])
        return Candidate(
            place, title, piece.content, piece.url, piece.page, piece.note, 0, None, None, ()
        )


# Used on the event loop only. An entry is reached through its row, so never once that is deleted.
_kept: TTLCache[UUID, Text] = TTLCache(4 * LONGEST, 600, getsizeof=lambda text: text.size + 1000)


async def load(file: Attachment) -> Text:
    if not (text := _kept.get(file.pk)):
        stored = Attachment.objects.filter(pk=file.pk).values_list("pieces", flat=True)
        pieces = await visit(stored.first) or []
        text = await asyncio.to_thread(lambda: Text(file.name, [Piece(**each) for each in pieces]))
        _kept[file.pk] = text
    return text


def expire() -> None:
    _kept.expire()
