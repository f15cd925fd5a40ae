"""The zip archive of XML parts that Office files, OpenDocument files and e-books are."""

import datetime
import posixpath
from contextlib import suppress
from io import BytesIO
from typing import Any, TypeAlias
from urllib.parse import unquote
from zipfile import ZipFile

from django.utils.translation import gettext_lazy as _
from lxml import etree

from knowledge.importing.limits import MB, UNPACKED_BYTES, Refused
from knowledge.importing.text import iso_date

Element: TypeAlias = Any  # lxml keeps the class of its elements private
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
LOCKED = "EncryptedPackage".encode("utf-16-le")  # a compound file's name for a locked archive
ENCRYPTED = _("The file is encrypted. Save a copy without a password.")
TOO_LARGE = _("The file has too many cells or elements. Split it.")
SAFELY = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}
TRUE = ("1", "true", "on")


class Package:
    """An archive whose XML parts can be edited before another library reads it."""

    def __init__(self, data: bytes, limit: int | None = None) -> None:
        limit = limit or UNPACKED_BYTES
        if data.startswith(COMPOUND_FILE):
            if LOCKED in data:
                raise Refused(ENCRYPTED)
            raise Refused(
                _("The file is encrypted, or in an old Office format. Save a plain copy.")
            )
        self.archive = ZipFile(BytesIO(data))
        self.names = dict.fromkeys(self.archive.namelist())
        self._spelling = {name.lower(): name for name in self.names}  # Office ignores case
        self._parts: dict[str, Element] = {}
        members = self.archive.infolist()
        # zipfile never unpacks more than a member declares.
        if sum(member.file_size for member in members) > limit:
            raise Refused(
                _("The file is too large once unpacked: the limit is %(size)d MB."),
                size=limit // MB,
            )
        if any(member.flag_bits & 1 for member in members):
            raise Refused(ENCRYPTED)

    def xml(self, name: str) -> Element:
        if name not in self._parts:
            self._parts[name] = etree.fromstring(self.archive.read(name), etree.XMLParser(**SAFELY))
        return self._parts[name]

    def targets(self, name: str, kind: str = "") -> dict[str, str]:
        """By id, the parts and addresses that an Office part refers to: all, or one kind."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        found = {}
        for link in self.xml(listing) if listing in self.names else ():
            if not kind or link.get("Type", "").endswith(f"/{kind}"):
                external, target = link.get("TargetMode") == "External", link.get("Target", "")
                part = resolve(name, target)
                found[link.get("Id")] = (
                    target if external else self._spelling.get(part.lower(), part)
                )
        return found

    def related(self, name: str, kind: str) -> list[str]:
        return [part for part in self.targets(name, kind).values() if part in self.names]

    def main(self, root: str) -> str:
        """The name of an Office file's main part, which must be a `root` element."""
        for name in self.related("", "officeDocument"):
            if tag(self.xml(name)) == root:
                return name
        raise ValueError(f"it holds no {root}")

    def colours(self, name: str) -> dict[str, str]:
        """By name, the colours of an Office part's theme."""
        return {
            tag(colour.getparent()): colour.get("lastClr") or colour.get("val", "")
            for theme in self.related(name, "theme")
            for colour in self.xml(theme).iterfind("{*}themeElements/{*}clrScheme/*/*")
        }

    def date(self) -> datetime.date | None:
        """When a person last saved it. A program leaves no name, or its template's date."""
        for name in self.related("", "core-properties"):
            with suppress(etree.XMLSyntaxError):
                about = self.xml(name)
                generated = about.findtext("{*}description", "").startswith("generated ")
                if about.findtext("{*}lastModifiedBy") and not generated:
                    return past_date(about.findtext("{*}modified", ""))
        return None

    def edited(self) -> bytes:
        with ZipFile(buffer := BytesIO(), "w") as copy:
            for name in self.names:
                part = self._parts.get(name)
                data = self.archive.read(name) if part is None else etree.tostring(part)
                copy.writestr(name, data)
        return buffer.getvalue()


def resolve(base: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(target))).lstrip("/")


def past_date(text: str) -> datetime.date | None:
    if not (date := iso_date(text)):
        return None
    # A program with no clock writes the start of an epoch. Tomorrow has begun somewhere.
    return date if date.year > 1980 and (date - datetime.date.today()).days <= 1 else None


def tag(element: Element) -> str:
    """An element's name without its namespace, which varies with the edition of a format."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """The value of an attribute that has a namespace, whichever it is."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.endswith(f"}}{name}")), default)


def drop(element: Element, leaving: str = "") -> None:
    """Remove an element but not the text after it, which lxml counts as part of it."""
    parent, before = element.getparent(), element.getprevious()
    if parent is None:
        return
    if text := leaving + (element.tail or ""):
        if before is None:
            parent.text = (parent.text or "") + text
        else:
            before.tail = (before.tail or "") + text
    parent.remove(element)


def add(parent: Element, *names: str) -> Element:
    """Append nested elements in the parent's namespace, and return the innermost."""
    for name in names:
        parent = etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name))
    return parent
