"""Bytes into text, and text into something that PostgreSQL and a page can hold."""

import codecs
import datetime
import re
import unicodedata
from itertools import islice

from django.utils.translation import gettext_lazy as _

from knowledge.importing.limits import Refused

# Unicode and the commonest code pages. Left to choose among all, chardet misreads short files.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1251", "cp1256", "gb18030", "koi8-r", "cp932"),
]
CLOSE = 0.8  # A reading with this share of the best one's confidence is as likely.
SAMPLE = 1000  # lines
WORD = re.compile(rb"[\x40-\xff]+")
FOREIGN_WORD = re.compile(rb"(?<![A-Za-z])[\xe0-\xff]{2,}")
UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\x7f\xad\ud800-\udfff\ufeff\ufffe\uffff]")
LINE_END = re.compile("\r\n?")
ODD_BREAK = re.compile("[\v\f\x85\u2028\u2029]")  # as a line end, one would split a row in two
RAISED = str.maketrans("0123456789+-−()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾")
WEB_ADDRESS = re.compile(r"https?://[^\s/<>\"][^\s<>\"]{0,1990}", re.IGNORECASE)


def decode(data: bytes) -> str:
    import chardet  # it would slow every start

    sample = _sample(data)
    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=ENCODINGS, max_bytes=len(sample) + 1
    )
    least = CLOSE * found[0]["confidence"]
    likely = [name for each in found if (name := each["encoding"]) and each["confidence"] >= least]
    if not likely:
        raise Refused(_("The file is not text in a known encoding. Save it as UTF-8."))
    if not likely[0].lower().startswith("utf") and sum(byte > 127 for byte in set(sample)) < 3:
        likely.append("cp1252")  # Two letters prove nothing: French "à" is a Russian word too.
    if len({sample.decode(name, "replace") for name in likely}) > 1:
        word = next((each[:30] for each in WORD.findall(sample) if not each.isascii()), b"")
        raise Refused(
            _("The file's encoding is unclear: a word may be %(words)s. Save it as UTF-8."),
            words=" / ".join(dict.fromkeys(word.decode(name, "replace") for name in likely)),
        )
    return clean(data.decode(likely[0], errors="replace"))


def _sample(data: bytes) -> bytes:
    """Each word counts once, or the "£" on every row of a price list would pass for Cyrillic.

    A word such as "руб." counts each time, or the English around it would outweigh it.
    """
    if b"\0" in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data
    telling = (line for n, line in enumerate(data.splitlines()) if not (n and line.isascii()))
    part = b" ".join(islice(telling, SAMPLE))
    return b" ".join([*dict.fromkeys(WORD.findall(part)), *FOREIGN_WORD.findall(part)])


def clean(text: str) -> str:
    if not text.replace("\n", "").isprintable():
        text = UNPRINTABLE.sub("", ODD_BREAK.sub(" ", LINE_END.sub("\n", text)))
    return unicodedata.normalize("NFC", text)


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def web_address(text: str) -> str:
    """The text if it is an http(s) address, else nothing: no other kind may become a link."""
    text = clean(text).strip()
    return text if WEB_ADDRESS.fullmatch(text) else ""


def iso_date(text: str) -> datetime.date | None:
    """The day that a timestamp opens with, if it is written year first."""
    try:
        return datetime.date.fromisoformat(text.strip()[:10])
    except ValueError:
        return None


def raised(text: str) -> str:
    """A superscript, which must not read as more digits of the number before it."""
    if re.fullmatch(r"[0-9+−(), -]+", text):
        return text.translate(RAISED)
    return f"^{text}" if re.search(r"\d|^[abcfgijknpquvwxyz]$", text) else text  # not 1st or 2e


def without_addresses(text: str) -> str:
    """Markdown's links less their targets, which say nothing of what a text is about."""
    return re.sub(r"\]\([^()\s\]]*\)", "]", text)
