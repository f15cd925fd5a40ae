"""Importing uploaded files as a background job, so that parsing them stalls no stream."""

import logging

from django.utils import translation
from django.utils.translation import gettext as _
from procrastinate import RetryStrategy
from procrastinate.contrib.django import app

from knowledge.embedding import indexing
from knowledge.importing.limits import Refused
from knowledge.importing.models import UNFINISHED, Status, Upload
from knowledge.importing.storing import FORBIDDEN, store
from knowledge.models import Document

logger = logging.getLogger(__name__)


# The lock takes files one at a time, in the order sent: memory stays bounded, and the last wins.
# Retries are for a database that has gone away, which leaves no means to record the failure.
@app.task(name="knowledge.import", lock="upload", retry=RetryStrategy(max_attempts=5, wait=30))
def import_uploads(ids: list[int]) -> None:
    for pk in ids:
        row = Upload.objects.filter(pk=pk, status__in=UNFINISHED)
        if upload := row.first():
            row.update(status=Status.READING)
            with translation.override(upload.language):
                status, detail, document = _outcome(upload)
            row.update(data=b"", status=status, detail=detail, document=document)
    indexing.schedule()


def _outcome(upload: Upload) -> tuple[Status, str, Document | None]:
    if not upload.user:  # the account has been deleted since
        return Status.REFUSED, str(FORBIDDEN), None
    try:
        stored = store(
            f"upload:/{upload.name}",
            bytes(upload.data),
            audience=upload.audience,
            overwrite=upload.overwrite,
            user=upload.user,
        )
    except Refused as refusal:
        return Status.REFUSED, str(refusal), None
    except Exception:  # no file may be left "reading" for ever, or hold up those behind it
        logger.exception("Importing %r failed", upload.name)
        return Status.REFUSED, _("Import failed. Try again."), None
    return stored.status, stored.warning, stored.document
