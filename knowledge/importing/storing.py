"""A file into its document, all at once or not at all, leaving alone what has not changed."""

from dataclasses import dataclass, field
from hashlib import sha256

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from knowledge.importing.fragments import replace_fragments
from knowledge.importing.isolation import read_safely
from knowledge.importing.limits import Refused
from knowledge.importing.models import Status
from knowledge.models import Audience, Document

FORBIDDEN = _("You do not have permission to add or replace this document.")


@dataclass(frozen=True)
class Stored:
    status: Status
    document: Document
    omitted: list[str] = field(default_factory=list)

    @property
    def warning(self) -> str:
        places = ", ".join(self.omitted[:10]) + ("…" if self.omitted[10:] else "")
        return places and _("Pages, rows or columns left out, hidden or without text: %s") % places


def store(
    source: str,
    data: bytes,
    *,
    audience: str | None = None,
    overwrite: bool = False,
    user: User | None = None,
) -> Stored:
    """Create or replace the document of `source`, a path that ends with the file's name.

    With no `audience`, a document keeps its own and a new one is for staff. `overwrite` gives up
    edits made in admin. The permissions of `user` apply; the command line has them all.
    """
    digest = sha256(data).hexdigest()
    known = Document.objects.filter(source=source, digest=digest).exists()
    reading = None if known and not overwrite else read_safely(source, data)
    with transaction.atomic():
        document, created = Document.objects.select_for_update().get_or_create(source=source)
        if user:
            _check_rights(user, document, created, audience)
        if audience and audience != document.audience:
            document.audience = audience
            document.save()
        if document.digest == digest and not overwrite:
            return Stored(Status.UNCHANGED, document)
        if document.edited and not overwrite:
            return Stored(Status.KEPT, document)
        # Another import may have replaced the document since `known` was true.
        reading = reading or read_safely(source, data)
        document.title, document.url = reading.title, reading.url or document.url
        document.digest, document.edited = digest, False
        replace_fragments(document, reading.pieces)
        document.save()  # last, since deleting a fragment clears the digest
    return Stored(Status.ADDED if created else Status.REPLACED, document, reading.omitted)


def _check_rights(user: User, document: Document, created: bool, audience: str | None) -> None:
    if not user.has_perm("knowledge.add_document" if created else "knowledge.change_document"):
        raise Refused(FORBIDDEN)
    public = Audience.PUBLIC in (document.audience, audience)
    if public and not user.has_perm("knowledge.publish_document"):
        raise Refused(_("A public document needs the permission to publish."))
