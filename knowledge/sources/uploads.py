"""Importing a file that was uploaded in admin. The worker does it, so that no stream stalls."""

import logging

from django.utils import translation
from django.utils.translation import gettext as _

from knowledge.importing.limits import Refused
from knowledge.importing.reading import File
from knowledge.importing.storing import FORBIDDEN, store
from knowledge.models import UNFINISHED, Document, ImportStatus, Source, Upload

logger = logging.getLogger(__name__)


def import_upload(pk: int) -> None:
    row = Upload.objects.filter(pk=pk, status__in=UNFINISHED)
    if upload := row.first():
        row.update(status=ImportStatus.READING)
        with translation.override(upload.language):
            status, detail, document = _outcome(upload)
        row.update(data=b"", status=status, detail=detail, document=document)


def _outcome(upload: Upload) -> tuple[ImportStatus, str, Document | None]:
    if not upload.user:  # the account has been deleted since
        return ImportStatus.REFUSED, str(FORBIDDEN), None
    try:
        stored = store(
            Source.built_in(Source.Kind.UPLOAD),
            upload.name,
            File.named(upload.name, bytes(upload.data)),
            audience=upload.audience,
            overwrite=upload.overwrite,
            user=upload.user,
        )
    except Refused as refusal:
        return ImportStatus.REFUSED, str(refusal), None
    except Exception:  # no file may be left "reading" for ever, or hold up those behind it
        logger.exception("Importing %r failed", upload.name)
        return ImportStatus.REFUSED, _("Import failed. Try again."), None
    return stored.status, stored.warning, stored.document
