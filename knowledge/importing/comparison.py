"""Finds the pieces of a file that are a hidden text, or may hold one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from knowledge.importing.blocks import Piece
from knowledge.importing.resemblance import code, heading, phrases, stems, words
from knowledge.models import Restriction, Source, Trace

State = Restriction.State
Label = TypeVar("Label")
Item = TypeVar("Item")

QUOTATION = 4  # This many phrases in common are a quotation: six words in a row.
CORRECTION = 3  # This many new words are only a correction.

# Every file of a run is compared with the same hidden texts.
_hidden_phrases = lru_cache(4096)(phrases)
_stems = lru_cache(4096)(stems)


class Old(NamedTuple):
    """A fragment as it was before this import."""

    title: str
    content: str
    hidden: bool


class Comparison:
    """Compares one file's pieces with the restrictions of one kind."""

    def __init__(
        self,
        trace: Trace,
        known: set[int],  # The file's outline before this import.
        restrictions: list[Restriction],
        old: list[Old],
        pieces: Sequence[Piece],
    ) -> None:
        self.restrictions = restrictions
        self.lost: list[Restriction] = []  # The texts that `run` found to have just left the file.
        self.own = {r for r in restrictions if (r.source_id, r.key) == (trace.source_id, trace.key)}
        self.contents = {piece.content for piece in pieces}
        old = old or _recalled(self.own, known, pieces)
        self.shown = _grouped(
            (heading(each.title), each.content) for each in old if not each.hidden
        )
        self.shown_contents = {each.content for each in old if not each.hidden}
        self.never_hidden = self.shown_contents - {each.content for each in old if each.hidden}
        # What the document already showed is not in question.
        self.pieces = [
            piece
            for piece in pieces
            if piece.content not in self.never_hidden
            and piece.content not in self.shown.get(heading(piece.title), ())
        ]
        self.by_content = _grouped((piece.content, piece) for piece in self.pieces)
        self.by_heading = _grouped((heading(piece.title), piece) for piece in self.pieces)
        self.under_new_heading = {p for p in self.pieces if code(heading(p.title)) not in known}

    def run(self, reread: bool) -> tuple[set[Piece], set[Piece]]:
        """The pieces that are a hidden text, and the others that may hold one.

        `reread` says that the hidden texts came from other readers than the pieces.
        """
        sure: set[Piece] = set()
        suspected: set[Piece] = set()
        for each in self.restrictions:
            if each.content in self.never_hidden:
                continue
            sure |= self._copies(each)
            suspected |= (quoting := self._quoting(each))
            if each not in self.own:
                suspected |= self._retelling(each)
            elif each.content not in self.contents:  # reworded, or removed
                name = heading(each.title)
                if each.state != State.SETTLED or name not in self.shown:
                    sure |= self.by_heading[name]
                if reread and each.state == State.PRESENT:
                    suspected |= self._misread(each)
                if each.state != State.SETTLED:
                    suspected |= self._follow(each, quoting)
        return sure, suspected - sure

    def _copies(self, restriction: Restriction) -> set[Piece]:
        """The pieces with the same text. Another file's "Yes." must have the same heading too."""
        text = str(restriction.content)
        if restriction in self.own or len(words(text)) > CORRECTION:
            return self.by_content[text]
        return self.by_content[text] & self.by_heading[heading(restriction.title)]

    def _quoting(self, restriction: Restriction) -> set[Piece]:
        """The pieces that repeat part of the text. A text from another file takes a larger part."""
        text = str(restriction.content)
        hidden = _hidden_phrases(text)
        repeated = (n for n in hidden & self._by_phrase.keys() if n not in self._shown_phrases)
        found = set()
        for piece, count in Counter(p for n in repeated for p in self._by_phrase[n]).items():
            half = min(len(hidden), len(phrases(piece.content))) / 2
            if count >= (min(QUOTATION, half) if restriction in self.own else max(QUOTATION, half)):
                found.add(piece)
        # A section that moves to another file tends to keep its heading, and most of its words.
        for piece in self.by_heading[heading(restriction.title)] & self.under_new_heading:
            old, new = set(words(text)), set(words(piece.content))
            if len(old & new) > max(CORRECTION, min(len(old), len(new)) / 2):
                found.add(piece)
        return found

    def _retelling(self, restriction: Restriction) -> set[Piece]:
        """For a text that has left another file, or gone with it: the new pieces like it."""
        if not _has_left(restriction):
            return set()
        new = self.under_new_heading | self._rewritten
        return {piece for piece in new if retells(restriction, piece.title, piece.content)}

    def _follow(self, restriction: Restriction, quoting: set[Piece]) -> set[Piece]:
        """For a text that has left its file: the pieces that may hold the words that are lost.

        Saves whether its place was found. If not, the next import looks for it again.
        """
        text = words(str(restriction.content))
        same_heading = self.by_heading[heading(restriction.title)]
        successors = quoting | same_heading
        lost = set(text).difference(*(words(piece.content) for piece in successors))
        if successors and len(lost) < min(CORRECTION, len(text)):
            restriction.state, suspects = State.SETTLED, set()
        elif same_heading:
            restriction.state, suspects = State.SETTLED, self.under_new_heading
        else:
            self.lost += [restriction] if restriction.state == State.PRESENT else []
            restriction.state, suspects = State.MISSING, self.under_new_heading | self._rewritten
        Restriction.objects.filter(pk=restriction.pk).update(state=restriction.state)
        return suspects

    def _misread(self, restriction: Restriction) -> set[Piece]:
        """For a text that is now read otherwise, under any heading: the pieces that may hold it.

        Those have one of its words that was never shown. If some of its words are nowhere, they
        were garbled, and any word that was never shown may be one of them.
        """
        text = set(words(str(restriction.content))) - self._shown_words
        unshown = {p: {*words(f"{p.title} {p.content}")} - self._shown_words for p in self.pieces}
        garbled = not text or text.difference(*unshown.values())
        return {piece for piece, new in unshown.items() if (new if garbled else new & text)}

    @cached_property
    def _shown_words(self) -> set[str]:
        return set(words(" ".join([*self.shown, *self.shown_contents])))

    @cached_property
    def _rewritten(self) -> set[Piece]:
        """The pieces that are more than a correction of what their heading showed."""
        known = {name: set(words(" ".join(texts))) for name, texts in self.shown.items()}
        return {
            piece
            for piece in self.pieces
            if len(set(words(piece.content)) - known.get(heading(piece.title), set())) > CORRECTION
        }

    @cached_property
    def _shown_phrases(self) -> set[int]:
        return {phrase for text in self.shown_contents for phrase in phrases(text)}

    @cached_property
    def _by_phrase(self) -> dict[int, set[Piece]]:
        return _grouped((n, p) for p in self.pieces for n in phrases(p.content) | phrases(p.title))


def retells(restriction: Restriction, title: str, content: str) -> bool:
    """Whether a text has the heading of a hidden one, or a fifth of its telling words."""
    hidden = _stems(f"{heading(restriction.title)} {restriction.content}")
    shared = hidden & _stems(f"{heading(title)} {content}")
    return heading(title) == heading(restriction.title) or len(shared) >= max(2, len(hidden) / 5)


def _has_left(restriction: Restriction) -> bool:
    if restriction.state != State.PRESENT:
        return restriction.state == State.MISSING
    source = restriction.source  # Only a folder tells that a file has gone before it is pruned.
    return source.kind == Source.Kind.FOLDER and not source.holds(restriction.key)


def _recalled(own: set[Restriction], known: set[int], pieces: Sequence[Piece]) -> list[Old]:
    """The fragments that a deleted or renamed document had, as far as its outline tells."""
    if any(each.state == State.PRESENT and code(str(each.content)) not in known for each in own):
        return []  # A hidden text was edited in admin, so any piece may be its original.
    hidden = {each.content for each in own}
    return [
        Old(p.title, p.content, p.content in hidden) for p in pieces if code(p.content) in known
    ]


def _grouped(pairs: Iterable[tuple[Label, Item]]) -> defaultdict[Label, set[Item]]:
    groups: defaultdict[Label, set[Item]] = defaultdict(set)
    for label, item in pairs:
        groups[label].add(item)
    return groups
