"""Visibility only narrows by itself: what an import may show, given what people have hidden.

The database notes a `Restriction` whenever a document or a fragment is hidden, and drops it when
a person shows that again (`migrations/restrictions.sql`). Restrictions outlive their rows, and
every import asks here before it writes.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TypeVar

from knowledge.importing.blocks import Piece
from knowledge.models import Audience, Document, Restriction, Trace
from knowledge.resemblance import code, heading, outline, overlap, phrases, sketch, words
from knowledge.sources.folders import may_have_moved

Kind, State = Restriction.Kind, Restriction.State
Key = TypeVar("Key")

ALIKE, SAME = 0.5, 0.9  # Shares of a document's phrases.
QUOTATION = 4  # Phrases in common: six words in a row.
CORRECTION = 3  # New words that still leave a text what it was.

# Every file of a run is compared with the same hidden texts.
_hidden_phrases = lru_cache(4096)(phrases)


@dataclass(frozen=True)
class Hidden:
    """The pieces of a file that must not be shown, and those among them that are only suspected."""

    staff: set[Piece] = field(default_factory=set)
    disabled: set[Piece] = field(default_factory=set)
    doubtful: set[Piece] = field(default_factory=set)


def set_audience(document: Document, asked: str | None) -> None:
    """Give a document the audience that an import asks for, as far as no person has said no."""
    whole = Restriction.objects.filter(source=document.source, content=None)
    kinds = set(whole.values_list("kind", flat=True))
    # What was typed in admin is not in the file that someone chose to publish.
    barred = Kind.STAFF in kinds or (document.edited and document.audience == Audience.STAFF)
    audience = Audience.STAFF if barred else asked or document.audience
    enabled = document.enabled and Kind.DISABLED not in kinds
    if (audience, enabled) != (document.audience, document.enabled):
        document.audience, document.enabled = audience, enabled
        document.save(update_fields=["audience", "enabled", "updated_at"])


def carry_over(document: Document, pieces: Sequence[Piece]) -> Hidden:
    """Find what was hidden among a document's new pieces. Call it before they are stored."""
    source, sample = str(document.source), sketch(piece.content for piece in pieces)
    rows = list(document.fragments.values_list("title", "content", "withheld", "enabled"))
    trace = Trace.objects.filter(source=source).first() or Trace(source)
    known, hidden = set(trace.outline), Hidden()
    if not rows or overlap(trace.sketch, sample) < ALIKE:
        for earlier in _earlier_names(source, sample):
            _inherit(earlier.source, source)
            known.update(earlier.outline)
            hidden.doubtful.update(_edited_out(earlier.source, pieces))
        hidden.staff.update(hidden.doubtful)
    trace.sketch = sample
    trace.outline = outline((piece.title, piece.content) for piece in pieces)
    trace.save()

    restrictions = list(Restriction.objects.exclude(content=None))
    for kind, found in ((Kind.STAFF, hidden.staff), (Kind.DISABLED, hidden.disabled)):
        if relevant := [each for each in restrictions if each.kind == kind]:
            before = [(t, c, held if kind == Kind.STAFF else not on) for t, c, held, on in rows]
            judged = [piece for piece in pieces if kind == Kind.DISABLED or not piece.note]
            sure, suspected = _Comparison(source, relevant, before, known, judged).run()
            found.update(sure, suspected)
            hidden.doubtful.update(suspected - sure)
    hidden.staff.update(piece for piece in pieces if piece.note)
    return hidden


def forget(prefix: str) -> None:
    """Drop what is remembered of the files under `prefix`, whose documents are gone for good."""
    for model in (Restriction, Trace):
        model.objects.filter(source__startswith=prefix).delete()


def _earlier_names(source: str, sample: list[int]) -> Iterator[Trace]:
    """The restricted or edited files of which this one is a copy, or perhaps a later version."""
    edited = Document.objects.filter(edited=True).values_list("source", flat=True)
    others = set(edited.union(Restriction.objects.values_list("source"))) - {source, None}
    for trace in Trace.objects.filter(source__in=others, sketch__overlap=sample):
        if overlap(trace.sketch, sample) >= (ALIKE if may_have_moved(trace.source) else SAME):
            yield trace


def _edited_out(earlier: str, pieces: Sequence[Piece]) -> list[Piece]:
    """What the file's earlier document lacks, if it was edited: perhaps someone took it out."""
    if not (edited := Document.objects.filter(source=earlier, edited=True).first()):
        return []
    kept = set(edited.fragments.values_list("content", flat=True))
    return [piece for piece in pieces if piece.content not in kept]


def _inherit(earlier: str, source: str) -> None:
    copies = Restriction.objects.filter(source=earlier).values(
        "kind", "title", "content", "fingerprint", "state"
    )
    Restriction.objects.bulk_create(
        (Restriction(source=source, **copy) for copy in copies), ignore_conflicts=True
    )


class _Comparison:
    """A file's pieces, against the restrictions of one kind and what its document showed."""

    def __init__(
        self,
        source: str,
        restrictions: list[Restriction],
        before: list[tuple[str, str, bool]],  # Each fragment's title and text, and if it is hidden.
        known: set[int],  # The outline of the file as it was.
        pieces: list[Piece],
    ) -> None:
        self.source, self.restrictions, self.known = source, restrictions, known
        self.contents = {piece.content for piece in pieces}
        before = before or self._recalled(pieces)
        self.shown: defaultdict[str, set[str]] = defaultdict(set)
        for title, content, hidden in before:
            if not hidden:
                self.shown[heading(title)].add(content)
        self.shown_contents = set[str]().union(*self.shown.values())
        self.cleared = self.shown_contents - {content for _, content, hidden in before if hidden}
        self.pieces = [
            piece
            for piece in pieces
            if piece.content not in self.cleared
            and piece.content not in self.shown.get(heading(piece.title), ())
        ]

    def run(self) -> tuple[set[Piece], set[Piece]]:
        """The pieces that are a hidden text, and those that may be."""
        sure: set[Piece] = set()
        suspected: set[Piece] = set()
        states: defaultdict[str, list[int]] = defaultdict(list)
        for each in self.restrictions:
            if (text := str(each.content)) in self.cleared:
                continue
            copies, quoting = self._holding(each)
            sure |= copies
            suspected |= quoting
            if each.source != self.source or text in self.contents:
                continue
            name = heading(each.title)
            if each.state != State.SETTLED or name not in self.shown:
                sure |= self._by_heading[name]
            if each.state != State.SETTLED:
                # Words that are no longer with the rest may have gone anywhere, in any form.
                heirs = quoting | self._by_heading[name]
                lost = set(words(text)).difference(*(words(piece.content) for piece in heirs))
                whole = bool(heirs) and len(lost) < min(CORRECTION, len(words(text)))
                placed = whole or bool(self._by_heading[name])
                if not whole:
                    suspected |= self._new if placed else self._new | self._rewritten
                states[State.SETTLED if placed else State.MISSING].append(each.pk)
        for state, ids in states.items():
            Restriction.objects.filter(pk__in=ids).update(state=state)
        return sure, suspected

    def _recalled(self, pieces: list[Piece]) -> list[tuple[str, str, bool]]:
        """The fragments that a deleted or renamed document had, as far as its outline tells."""
        own = [each for each in self.restrictions if each.source == self.source]
        if any(r.state == State.PRESENT and code(str(r.content)) not in self.known for r in own):
            return []  # One was edited in admin, so the file has it in other words.
        held = {each.content for each in own}
        had = (piece for piece in pieces if code(piece.content) in self.known)
        return [(piece.title, piece.content, piece.content in held) for piece in had]

    def _holding(self, restriction: Restriction) -> tuple[set[Piece], set[Piece]]:
        """The pieces that are this text, and those that quote it. Other files must quote more."""
        text, own = str(restriction.content), restriction.source == self.source
        copies = self._by_content.get(text, set())
        if not own and len(words(text)) <= CORRECTION:  # "Yes." is anybody's answer
            copies = {p for p in copies if heading(p.title) == heading(restriction.title)}
        shared: defaultdict[Piece, int] = defaultdict(int)
        secret = _hidden_phrases(text)
        for phrase in secret & self._by_phrase.keys():
            if phrase not in self._shown_phrases:
                for piece in self._by_phrase[phrase]:
                    shared[piece] += 1

        def enough(piece: Piece) -> float:
            half = min(len(secret), len(phrases(piece.content))) / 2
            return min(QUOTATION, half) if own else max(QUOTATION, half)

        quoting = {piece for piece, count in shared.items() if count >= enough(piece)}
        # A section that moves to another file tends to keep its heading, and most of its words.
        for piece in self._by_heading[heading(restriction.title)] & self._new:
            old, new = set(words(text)), set(words(piece.content))
            if len(old & new) > max(CORRECTION, min(len(old), len(new)) / 2):
                quoting.add(piece)
        return copies, quoting

    @cached_property
    def _new(self) -> set[Piece]:
        """Pieces under a heading that the file did not have."""
        return {piece for piece in self.pieces if code(heading(piece.title)) not in self.known}

    @cached_property
    def _rewritten(self) -> set[Piece]:
        """Pieces that are more than a correction of what their heading showed."""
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
    def _by_content(self) -> dict[str, set[Piece]]:
        return _grouped((piece.content, piece) for piece in self.pieces)

    @cached_property
    def _by_heading(self) -> dict[str, set[Piece]]:
        return _grouped((heading(piece.title), piece) for piece in self.pieces)

    @cached_property
    def _by_phrase(self) -> dict[int, set[Piece]]:
        return _grouped((n, p) for p in self.pieces for n in phrases(p.content) | phrases(p.title))


def _grouped(pairs: Iterator[tuple[Key, Piece]]) -> defaultdict[Key, set[Piece]]:
    groups: defaultdict[Key, set[Piece]] = defaultdict(set)
    for key, piece in pairs:
        groups[key].add(piece)
    return groups
