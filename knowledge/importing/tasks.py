"""Importing an uploaded file as a background job, so that parsing it stalls no stream."""

import logging

from django.utils import translation
from django.utils.translation import gettext as _
from procrastinate import RetryStrategy
from procrastinate.contrib.django import app

from knowledge import indexing
from knowledge.importing.limits import Refused
from knowledge.importing.models import UNFINISHED, Status, Upload
from knowledge.importing.storing import FORBIDDEN, store

logger = logging.getLogger(__name__)


# The lock takes files one at a time, in the order sent: memory stays bounded, and the last wins.
# Retries are for a database that has gone away, which leaves no means to record the failure.
@app.task(
    name="knowledge.import_upload",
    lock="upload",
    retry=RetryStrategy(max_attempts=5, linear_wait=10),
)
def import_upload(upload_id: int) -> None:
    row = Upload.objects.filter(pk=upload_id, status__in=UNFINISHED)
    if not (upload := row.first()):
        return
    row.update(status=Status.READING)
    with translation.override(upload.language):
        try:
            if not upload.user:
                raise Refused(FORBIDDEN)
            stored = store(
                f"upload:/{upload.name}",
                bytes(upload.data),
                audience=upload.audience,
                overwrite=upload.overwrite,
                user=upload.user,
            )
        except Refused as refusal:
            row.update(data=b"", status=Status.REFUSED, detail=str(refusal))
        except Exception:
            logger.exception("Importing %r failed", upload.name)
            row.update(data=b"", status=Status.REFUSED, detail=_("Import failed. Try again."))
        else:
            row.update(
                data=b"", status=stored.status, detail=stored.warning, document=stored.document
            )
            indexing.schedule()
