"""What Word and Excel files share: they are zip archives, unless a password protects them."""

from io import BytesIO
from zipfile import ZipFile

from django.utils.translation import gettext_lazy as _

from knowledge.importing.limits import MB, UNPACKED_BYTES, Refused

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def checked_archive(data: bytes) -> BytesIO:
    if data.startswith(COMPOUND_FILE):
        raise Refused(_("The file is encrypted, or in an old Office format. Save a plain copy."))
    with ZipFile(BytesIO(data)) as archive:
        # zipfile never unpacks more than a member declares.
        if sum(member.file_size for member in archive.infolist()) > UNPACKED_BYTES:
            raise Refused(
                _("The file is too large once unpacked: the limit is %(size)d MB."),
                size=UNPACKED_BYTES // MB,
            )
    return BytesIO(data)
