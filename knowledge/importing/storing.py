"""A file into its document, all at once or not at all, leaving alone what has not changed."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import PurePath

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from knowledge.importing import placing, unread, visibility
from knowledge.importing.blocks import Piece
from knowledge.importing.fragments import replace_fragments
from knowledge.importing.isolation import read_safely
from knowledge.importing.limits import NoText, Refused
from knowledge.importing.readers.markdown import split_markdown
from knowledge.importing.reading import READERS, File, Reading
from knowledge.importing.text import one_line
from knowledge.models import Audience, Collection, Document, ImportStatus, Original, Source

FORBIDDEN = _("You do not have permission to add or replace this document.")
SCANNED = _("The file has no text: it looks scanned. Have it transcribed, or run OCR first.")
UNVETTED = _("The file may hold hidden text. Read the document in admin before publishing it.")
NOTHING_PUBLIC = _("A restricted collection holds nothing public.")
KEPT_IN = _("Kept in “%(name)s”, which has fewer readers. Move it in admin.")


@dataclass(frozen=True)
class Stored:
    status: ImportStatus
    document: Document
    warning: str  # What was left out, or shown to fewer people than was asked.


def store(
    source: Source,
    key: str,
    file: File,
    *,
    audience: str | None = None,
    collection: Collection | None = None,
    overwrite: bool = False,
    share: bool = False,
    scans: bool = False,
    user: User | None = None,
    reading: Reading | None = None,  # If the file was read ahead.
) -> Stored:
    """Create or replace the document that `source` knows by `key`.

    With no `audience`, a document keeps its own and a new one is for staff. With no `collection`,
    it stays where it is and a new one is in the default; with one, it moves if that gives it no new
    reader. `overwrite` gives up edits made in admin. `share` opens the original to the document's
    readers. `scans` takes a file with nothing but scanned pages, for the caller to have them
    transcribed. The permissions of `user` apply; the command line has them all.
    """
    digest = file.digest
    if not reading and (overwrite or not is_stored(source, key, file)):
        reading = read_safely(file)
    with transaction.atomic():
        rows = Document.objects.select_for_update()
        document, created = rows.get_or_create(source=source, key=key)
        if user:
            _check_rights(user, document, created, audience)
        was_public, changed = document.audience == Audience.PUBLIC, document.digest != digest
        name = one_line(file.name) or document.file_name
        if overwrite or ((changed or document.readers != READERS) and not document.edited):
            # Another import may have replaced the document since `is_stored` was true.
            reading = reading or read_safely(file)
            transcriptions = {} if created else _transcriptions(document, digest)
            if not (reading.pieces or any(transcriptions.values()) or scans):
                raise NoText(SCANNED)
            placing.place(document, collection, reading.pieces)
            known = None if changed else document.date
            document.date = reading.date or file.modified or known or timezone.localdate()
            document.digest, document.renamed = digest, document.renamed and not overwrite
            document.file_name = name
            remarks = _replace(document, reading, transcriptions, audience, share)
            _keep(document, file, transcriptions)
            status = ImportStatus.ADDED if created else ImportStatus.REPLACED
        else:
            placing.place(document, collection, None)
            visibility.set_audience(document, audience, share=share)
            if (document.outdated, document.file_name) != (changed, name):
                document.outdated, document.file_name = changed, name
                document.save(update_fields=["outdated", "file_name"])
            unpublished = audience == Audience.PUBLIC != document.audience
            kept = document.edited and (changed or unpublished)
            status, remarks = ImportStatus.KEPT if kept else ImportStatus.UNCHANGED, []
            if document.audience == Audience.PUBLIC and not was_public:
                remarks = [*omissions(document, read_safely(file))]
        if user:  # Its collection is known only now.
            _check_collection(user, document)
    limits = _limits(document, audience, share)
    return Stored(
        status, document, " ".join([*_misplaced(document, collection, created), *limits, *remarks])
    )


def is_stored(source: Source, key: str, file: File) -> bool:
    """Whether reading the file would give nothing new."""
    same = source.documents.filter(key=key, digest=file.digest)
    return same.filter(Q(readers=READERS) | Q(edited=True)).exists()


def store_transcriptions(original: Original) -> None:
    """Add to a document what was read on its scans, unless it was edited or replaced meanwhile."""
    document = original.document
    file = File(bytes(original.data), original.media_type, PurePath(document.file_name).stem)
    reading = read_safely(file)
    with transaction.atomic():
        same = Document.objects.filter(pk=original.pk, edited=False).select_for_update()
        for document in same:
            if transcriptions := _transcriptions(document, original.digest):
                _replace(document, reading, transcriptions, audience=None, share=False)


def _transcriptions(document: Document, digest: str) -> dict[str, str]:
    """They last as long as the file is the same."""
    same = Original.objects.filter(document=document, digest=digest)
    return same.values_list("transcriptions", flat=True).first() or {}


def _keep(document: Document, file: File, transcriptions: dict[str, str]) -> None:
    if not transcriptions:  # With some, this very file is kept already.
        fields = {"data": file.data, "media_type": file.media_type, "digest": document.digest}
        Original.objects.bulk_create(
            [Original(document=document, **fields)],
            update_conflicts=True,
            unique_fields=["document"],
            update_fields=["data", "media_type", "digest", "transcriptions", "error"],
        )


def _replace(
    document: Document,
    reading: Reading,
    transcriptions: dict[str, str],
    audience: str | None,
    share: bool,
) -> list[str]:
    pieces = reading.pieces
    if document.renamed:
        pieces = [_retitled(piece, reading.title, document.title) for piece in pieces]
    else:
        document.title = reading.title
    transcribed = [
        replace(piece, page=int(page))
        for page, text in transcriptions.items()
        for piece in split_markdown(text, document.title)
    ]
    if transcribed:
        pieces = sorted([*pieces, *transcribed], key=lambda piece: piece.page or 0)
    document.url = reading.url or document.url
    document.edited = document.outdated = False
    document.readers, document.unvetted = READERS, reading.unvetted
    document.unread = [asdict(u) for u in reading.unread if not transcriptions.get(str(u.page))]
    hidden = visibility.carry_over(document, pieces)
    visibility.set_audience(document, audience, share=share)
    added = replace_fragments(document, pieces, hidden, {*transcribed})
    document.save()  # last, since deleting a fragment clears the digest
    held = [p for p in added if p in hidden.disabled or (p in hidden.staff and not p.note)]
    return [
        *_listing(_("Still hidden: %s."), [p.title for p in held if p not in hidden.doubtful]),
        *_listing(
            _("Hidden until checked in admin, as they may hold text that was hidden: %s."),
            [piece.title for piece in held if piece in hidden.doubtful] + hidden.elsewhere,
        ),
        *omissions(document, reading),
    ]


def _retitled(piece: Piece, old: str, new: str) -> Piece:
    if piece.title == old or piece.title.startswith(f"{old} › "):
        return replace(piece, title=new + piece.title[len(old) :])
    return piece


def _misplaced(document: Document, asked: Collection | None, created: bool) -> Iterator[str]:
    if document.collection != asked and (asked or (created and document.collection.restricted)):
        yield KEPT_IN % {"name": document.collection}


def _limits(document: Document, audience: str | None, share: bool) -> Iterator[str]:
    if audience == Audience.PUBLIC != document.audience:
        if document.collection.restricted:
            yield from map(str, [_("Not published."), NOTHING_PUBLIC])
        elif document.edited:
            yield str(_("Not published."))
        elif document.unvetted:
            yield from map(str, [_("Not published."), UNVETTED])
        else:
            yield str(_("Not published, as it was withdrawn. Publish it in admin."))
    if not document.enabled:
        yield str(_("It stays disabled."))
    if share and not document.shared:
        yield str(_("Its original stays closed to readers. Open it in admin."))


def omissions(document: Document, reading: Reading) -> Iterator[str]:
    yield from _listing(_("Columns kept for staff: %s."), reading.private)
    left_out = _("Pages, rows or columns left out, hidden or without text: %s")
    yield from _listing(left_out, reading.omitted)
    repeated = [f"“{Truncator(one_line(text)).chars(60)}”" for text in reading.repeated]
    yield from _listing(_("Left out, as most pages repeat it: %s."), repeated)
    if what := ", ".join(unread.describe(unread.of(document), most=10)):
        yield _("Not read: %(what)s.") % {"what": what}


def _listing(message: object, names: list[str]) -> Iterator[str]:
    if names := list(dict.fromkeys(names)):
        yield str(message) % (", ".join(names[:10]) + ("…" if names[10:] else ""))


def _check_collection(user: User, document: Document) -> None:
    if not Collection.objects.edited_by(user).filter(pk=document.collection_id).exists():
        raise Refused(FORBIDDEN)


def _check_rights(user: User, document: Document, created: bool, audience: str | None) -> None:
    if not user.has_perm("knowledge.add_document" if created else "knowledge.change_document"):
        raise Refused(FORBIDDEN)
    if not created:
        _check_collection(user, document)
    public = Audience.PUBLIC in (document.audience, audience)
    if public and not user.has_perm("knowledge.publish_document"):
        raise Refused(_("A public document needs the permission to publish."))
