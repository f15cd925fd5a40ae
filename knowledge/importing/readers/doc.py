"""Word 97 to 2003 documents, whose hidden and deleted text anydoc does not tell apart."""

import re

from django.utils.translation import gettext_lazy as _

from knowledge.importing.blocks import Content
from knowledge.importing.limits import Refused
from knowledge.importing.readers import converted, docx, rtf
from knowledge.importing.readers.office import LOCKED

# Word's codes for properties of text. A list of offsets can hold the same bytes.
OFFSETS = rb"(?!\x00..\x01\x00)"
SUPERSCRIPT = re.compile(rb"\x48\x2a\x01" + OFFSETS, re.DOTALL)
ITALIC = re.compile(rb"\x36\x08(?=[\x01\x81])(?=." + OFFSETS + b")", re.DOTALL)
ITALIC_ON, ENGRAVED = b"\x36\x08\x01", b"\x54\x08"


def read(data: bytes) -> Content:
    # Word opens all of these under this name, so programs that export to Word use it freely.
    if data.startswith(b"PK") or LOCKED in data:
        return docx.read(data)
    if data.startswith(rb"{\rtf"):
        return rtf.read(data)
    blocks = converted.blocks(data, "doc")
    if SUPERSCRIPT.search(data):
        # anydoc tells italics and not superscripts, so these take their place.
        marked = SUPERSCRIPT.sub(ITALIC_ON, ITALIC.sub(ENGRAVED, data))
        if converted.blocks(marked, "doc") != blocks:
            raise Refused(_("Its superscripts cannot be read. Save it as .docx."))
        blocks = converted.blocks(marked, "doc", raise_italics=True)
    return Content(blocks, unvetted=True)
