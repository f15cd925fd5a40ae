"""Decides what an import must keep hidden, so that visibility only narrows by itself.

Triggers record a `Restriction` when someone hides a document or a fragment, and delete it when
someone shows that again. A restriction outlives what it hid. Before an import writes, it compares
the file's pieces with the restrictions of every file: see "What is hidden stays hidden" in
`docs/knowledge.md`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import filterfalse

from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from knowledge.importing import placing
from knowledge.importing.blocks import Piece
from knowledge.importing.comparison import Comparison, Old, retells
from knowledge.importing.reading import READERS
from knowledge.importing.resemblance import (
    ALIKE,
    SAME,
    heading,
    outline,
    overlap,
    sketch,
)
from knowledge.models import (
    DEFAULT_COLLECTION,
    Audience,
    Collection,
    Document,
    Fragment,
    Restriction,
    Source,
    Trace,
)

Kind = Restriction.Kind
RECENT = timedelta(days=1)


@dataclass(frozen=True)
class Hidden:
    """The pieces to keep for staff and to disable. The doubtful among them are only suspected."""

    staff: set[Piece] = field(default_factory=set)
    disabled: set[Piece] = field(default_factory=set)
    doubtful: set[Piece] = field(default_factory=set)
    elsewhere: list[str] = field(default_factory=list)  # Other documents' suspects, now hidden.


def set_audience(document: Document, asked: str | None, *, share: bool) -> None:
    """Give a document the audience that an import asks for, unless that takes a person.

    With `share`, open its original to that audience, unless someone has closed it.
    """
    whole = Restriction.objects.filter(source=document.source_id, key=document.key, content=None)
    kinds = set(whole.values_list("kind", flat=True))
    # Whoever publishes a file has not seen what was typed in admin, nor what the file hides.
    unseen = document.edited or document.unvetted
    barred = Kind.STAFF in kinds or (unseen and document.audience == Audience.STAFF)
    barred |= document.collection.restricted
    audience = Audience.STAFF if barred else asked or document.audience
    enabled = document.enabled and Kind.DISABLED not in kinds
    shared = (document.shared or share) and Kind.ORIGINAL not in kinds
    if (audience, enabled, shared) != (document.audience, document.enabled, document.shared):
        document.audience, document.enabled, document.shared = audience, enabled, shared
        document.save(update_fields=["audience", "enabled", "shared", "updated_at"])


def carry_over(document: Document, pieces: Sequence[Piece]) -> Hidden:
    """Find which of a document's new pieces to hide. Call it before they are stored."""
    rows = list(document.fragments.values_list("title", "content", "withheld", "enabled"))
    file = {"source": document.source, "key": document.key}
    first = {"readers": READERS, "collection_id": document.collection_id}
    trace, _ = Trace.objects.get_or_create(**file, defaults=first)
    reread, trace.readers = trace.readers != READERS, READERS
    known, sample = set(trace.outline), sketch(piece.content for piece in pieces)
    edited_out: set[Piece] = set()
    if not rows or overlap(trace.sketch, sample) < ALIKE:  # Another file may have been renamed.
        for earlier in _earlier_names(trace, sample):
            _inherit(earlier, trace)
            known.update(earlier.outline)
            reread |= earlier.readers != READERS
            edited_out.update(_edited_out(earlier, pieces))
    trace.sketch, trace.outline = sample, outline((each.title, each.content) for each in pieces)
    trace.save()

    elsewhere: list[str] = []

    def compare(kind: str, old: list[Old], new: Sequence[Piece]) -> tuple[set[Piece], set[Piece]]:
        if not (restrictions := list(_texts().filter(kind=kind))):
            return set(), set()
        found = (comparison := Comparison(trace, known, restrictions, old, new)).run(reread)
        if comparison.lost and not reread:
            elsewhere.extend(_hide_retold(document, kind, comparison.lost))
        return found

    notes = {piece for piece in pieces if piece.note}
    staff, maybe_staff = compare(
        Kind.STAFF,
        [Old(title, content, withheld) for title, content, withheld, _ in rows],
        [piece for piece in pieces if not piece.note],
    )
    disabled, maybe_disabled = compare(
        Kind.DISABLED,
        [Old(title, content, not enabled) for title, content, _, enabled in rows],
        pieces,
    )
    if document.unvetted and document.audience == Audience.PUBLIC:
        # Whoever published it has read its old text alone.
        vetted = {(heading(title), text) for title, text, withheld, _ in rows if not withheld}
        maybe_staff |= {p for p in pieces if (heading(p.title), p.content) not in vetted} - staff
    return Hidden(
        staff=staff | maybe_staff | edited_out | notes,
        disabled=disabled | maybe_disabled,
        doubtful=maybe_staff | maybe_disabled | edited_out,
        elsewhere=elsewhere,
    )


def unaffected(
    source: Source, files: Mapping[str, Sequence[Piece]], collection: Collection | None
) -> Iterator[Trace]:
    """An unsaved trace for each file, by key, that is new and resembles nothing hidden."""
    own = {"source": source, "key__in": [*files]}
    known = {*Trace.objects.filter(**own).values_list("key", flat=True)}
    known.update(Restriction.objects.filter(**own).values_list("key", flat=True))
    known.update(key for key, home in placing.folder_homes(files).items() if home != collection)
    watched = [*Trace.objects.filter(pk__in=_watched()).values_list("sketch", flat=True)]
    watched += placing.guarded(collection).values_list("sketch", flat=True)
    texts = [*_texts()]
    for key, pieces in files.items():
        if key in known:
            continue
        trace = Trace(source=source, key=key, readers=READERS)
        trace.collection_id = collection.pk if collection else DEFAULT_COLLECTION
        trace.sketch = sketch(piece.content for piece in pieces)
        trace.outline = outline((piece.title, piece.content) for piece in pieces)
        near = filterfalse(set(trace.sketch).isdisjoint, watched)
        if any(overlap(other, trace.sketch) >= ALIKE for other in near):
            continue
        if not (texts and any(Comparison(trace, set(), texts, [], pieces).run(reread=False))):
            yield trace


def _texts() -> QuerySet[Restriction]:
    return Restriction.objects.exclude(content=None).prefetch_related("source")


def _hide_retold(document: Document, kind: str, lost: list[Restriction]) -> list[str]:
    """A text that has left this file may be in one that was imported just before it."""
    newest = document.fragments.aggregate(pk=Max("pk"))["pk"] or 0
    later = Fragment.objects.filter(
        Q(collection=document.collection_id) | Q(collection__restricted=False),
        Q(withheld=False) if kind == Kind.STAFF else Q(enabled=True),
        pk__gt=newest,
        document__source__isnull=False,
        document__updated_at__gt=timezone.now() - RECENT,
    )
    found = {
        pk: title
        for pk, title, content in later.values_list("pk", "title", "content").iterator()
        if any(retells(each, title, content) for each in lost)
    }
    staff = {"audience": Audience.STAFF, "withheld": True}
    Fragment.objects.filter(pk__in=found).update(
        **staff if kind == Kind.STAFF else {"enabled": False}
    )
    return [*found.values()]


def _watched() -> list[int]:
    """The traces of restricted or edited files. A query of its own: comparing sketches is slow."""
    same_file = {"source": OuterRef("source"), "key": OuterRef("key")}
    traces = Trace.objects.values_list("pk", flat=True)
    restricted = traces.filter(Exists(Restriction.objects.filter(**same_file)))
    edited = traces.filter(Exists(Document.objects.filter(edited=True, **same_file)))
    return list(restricted.union(edited))


def _earlier_names(trace: Trace, sample: list[int]) -> Iterator[Trace]:
    """The restricted or edited files of which this one is a copy or a later version."""
    ids = [pk for pk in _watched() if pk != trace.pk]
    for other in Trace.objects.filter(pk__in=ids, sketch__overlap=sample).select_related("source"):
        if overlap(other.sketch, sample) >= (SAME if other.source.holds(other.key) else ALIKE):
            yield other


def _inherit(earlier: Trace, trace: Trace) -> None:
    copies = list(Restriction.objects.filter(source=earlier.source_id, key=earlier.key))
    for copy in copies:
        copy.pk, copy.source_id, copy.key = None, trace.source_id, trace.key
    Restriction.objects.bulk_create(copies, ignore_conflicts=True)


def _edited_out(earlier: Trace, pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces that an edited document lacks: someone may have taken them out on purpose."""
    if not (edited := earlier.source.documents.filter(key=earlier.key, edited=True).first()):
        return []
    kept = set(edited.fragments.values_list("content", flat=True))
    return [piece for piece in pieces if piece.content not in kept]
