"""Bytes into text, and text into something that PostgreSQL and a page can hold."""

import re
import unicodedata

import chardet
from django.utils.translation import gettext_lazy as _

from knowledge.importing.limits import Refused

# Unicode and our languages' code pages. Left to choose among all, chardet misreads short files.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1251", "cp1256", "gb18030"),
]
UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\x7f\ud800-\udfff\ufeff\ufffe\uffff]")
LINE_END = re.compile("\r\n?")
ODD_BREAK = re.compile("[\v\f\x85\u2028\u2029]")  # as a line end, one would split a row in two
WEB_ADDRESS = re.compile(r"https?://[^\s/<>\"][^\s<>\"]{0,1990}", re.IGNORECASE)


def decode(data: bytes) -> str:
    found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)
    if not found["encoding"]:
        raise Refused(_("The file is not text in a known encoding. Save it as UTF-8."))
    return clean(data.decode(found["encoding"], errors="replace"))


def clean(text: str) -> str:
    text = ODD_BREAK.sub(" ", LINE_END.sub("\n", text))
    return unicodedata.normalize("NFC", UNPRINTABLE.sub("", text))


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def web_address(text: str) -> str:
    """The text if it is an http(s) address, else nothing: no other kind may become a link."""
    text = clean(text).strip()
    return text if WEB_ADDRESS.fullmatch(text) else ""
