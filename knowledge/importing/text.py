"""Bytes into text, and text into something that PostgreSQL and a page can hold."""

import codecs
import datetime
import re
import unicodedata
from itertools import islice

from django.utils.translation import gettext_lazy as _

from knowledge.importing.limits import Refused

# Unicode and our languages' code pages. Left to choose among all, chardet misreads short files.
CODE_PAGES = ["cp1252", "cp1251", "cp1256", "gb18030"]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", *CODE_PAGES]
OTHERS = [
    *("cp1250", "cp1253", "cp1254", "cp1255", "koi8-r", "cp866"),
    *("cp932", "cp949", "big5hkscs", "mac-roman", "cp850"),
]
# Bytes outside ASCII, in distinct words: enough to choose among our code pages, and among all.
FEWEST, AMPLE = 6, 20
ACCENTED = "[àáâäçèéêëíîïñóôöùúûüœßÀÉ]{1,2}"
FAMILIAR = re.compile(
    rf"""(?<=[A-Za-z]){ACCENTED} | {ACCENTED}(?=[A-Za-z]) | \xa0
    | (?<![^\0-\x7f\xa0]) (?:
        [£€¥°«»‘’“”–—…•©®™§№²½×¿¡à] | грн | руб | р | коп | кг | шт | тг | 元 | 万元
        | ر\.س | د\.إ | ج\.م | ريال | درهم | جنيه
    ) (?![^\0-\x7f\xa0])""",
    re.VERBOSE,
)
ASCII = bytes(range(128))
SAMPLE = 1000  # lines
WORD = re.compile(rb"[\x40-\xff]+")
FOREIGN_WORD = re.compile(rb"(?<![A-Za-z])[\xe0-\xff]{2,}")
UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\x7f\xad\ud800-\udfff\ufeff\ufffe\uffff]")
LINE_END = re.compile("\r\n?")
ODD_BREAK = re.compile("[\v\f\x85\u2028\u2029]")  # as a line end, one would split a row in two
RAISED = str.maketrans("0123456789+-−()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾")
WEB_ADDRESS = re.compile(r"https?://[^\s/<>\"][^\s<>\"]{0,1990}", re.IGNORECASE)


def decode(data: bytes) -> str:
    if b"\0" in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = _detect(data, ENCODINGS)
    else:
        telling = (line for n, line in enumerate(data.splitlines()) if not (n and line.isascii()))
        encoding = _encoding(b" ".join(islice(telling, SAMPLE)))
    return clean(data.decode(encoding, errors="replace"))


def _encoding(lines: bytes) -> str:
    """A few letters do not tell one code page from another, unless they are a familiar word."""
    # Each word counts once, or the "£" on every row of a price list would pass for Cyrillic.
    # A word such as "руб." counts each time, or the English around it would outweigh it.
    words = dict.fromkeys(WORD.findall(lines))
    sample = b" ".join([*words, *FOREIGN_WORD.findall(lines)])
    likely, evidence = _detect(sample, ENCODINGS), len(b"".join(words).translate(None, ASCII))
    if likely.lower().startswith("utf") or not evidence:
        yuan = evidence == 2 and "元".encode("gb18030") in lines  # It is valid UTF-8 by chance.
        return "gb18030" if yuan else likely
    if evidence >= AMPLE:
        return _detect(sample, ENCODINGS + OTHERS)
    for encoding in CODE_PAGES:
        if FAMILIAR.sub("", lines.decode(encoding, "replace")).isascii():
            return encoding
    text = sample.decode(likely, "replace")
    enough = evidence >= FEWEST or not re.search(rb"(?<![A-Za-z])[\x80-\xff]+(?![A-Za-z])", lines)
    if enough and text == sample.decode(_detect(sample, ENCODINGS + OTHERS), "replace"):
        return likely
    word = next(word for word in words if not word.isascii())[:30]
    readings = dict.fromkeys(word.decode(each, "replace") for each in (likely, *CODE_PAGES))
    raise Refused(
        _("The file's encoding is unclear: a word may be %(words)s. Save it as UTF-8."),
        words=" / ".join(each for each in readings if "\ufffd" not in each),
    )


def _detect(sample: bytes, among: list[str]) -> str:
    import chardet  # it would slow every start

    found = chardet.detect(sample, include_encodings=among, max_bytes=len(sample) + 1)
    if not found["encoding"]:
        raise Refused(_("The file is not text in a known encoding. Save it as UTF-8."))
    return found["encoding"]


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
