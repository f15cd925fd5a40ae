"""What OpenDocument's text, sheets and slides share: the archive, its styles and what they hide."""

import datetime
import re

from knowledge.importing.limits import Refused
from knowledge.importing.readers.faint import Faint
from knowledge.importing.readers.office import (
    ENCRYPTED,
    Element,
    Package,
    attribute,
    drop,
    past_date,
    tag,
)
from knowledge.importing.text import raised

MANIFEST = "META-INF/manifest.xml"
TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
NEVER_SHOWN = "annotation", "tracked-changes", "table-of-content", "ruby-text", "desc"
FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text", "page": "drawing-page"}
SURFACES = "table", "table-row", "table-cell", "section"


class OpenDocument:
    def __init__(self, data: bytes, kind: str) -> None:
        self.package = package = Package(data)
        if MANIFEST in package.names and b":encryption-data" in package.archive.read(MANIFEST):
            raise Refused(ENCRYPTED)
        self.body = package.xml("content.xml").find(f"{{*}}body/{{*}}{kind}")
        if self.body is None:
            raise ValueError(f"it holds no {kind}")
        self._styles = {
            (attribute(style, "family"), attribute(style, "name")): style
            for name in ("styles.xml", "content.xml")
            if name in package.names
            for style in package.xml(name).iterfind("*/{*}style")
        }
        self.faint = Faint()
        self._resolved: dict[tuple[str, str], dict[str, str]] = {}
        for element in list(self.body.iter(*(f"{{*}}{name}" for name in NEVER_SHOWN))):
            drop(element)

    def masters(self) -> list[Element]:
        """The pages that lie under the others, and their layouts."""
        if "styles.xml" not in self.package.names:
            return []
        return [*self.package.xml("styles.xml").iter("{*}master-page", "{*}page-layout")]

    def date(self) -> datetime.date | None:
        if "meta.xml" not in self.package.names:
            return None
        return past_date(self.package.xml("meta.xml").findtext("{*}meta/{*}date", ""))

    def style(self, family: str, name: str) -> dict[str, str]:
        """A style's properties, with those that it inherits. `named` is its nearest given name."""
        if (key := (family, name)) not in self._resolved:
            self._resolved[key] = {}  # ends a loop of parents
            if (style := self._styles.get(key)) is not None:
                own = {k.rpartition("}")[2]: v for group in style for k, v in group.items()}
                if "text-line-through-type" in own:  # some programs write only this of the two
                    own.setdefault("text-line-through-style", own["text-line-through-type"])
                if tag(style.getparent()) == "styles":
                    own["named"] = name.lower()
                parent = self.style(family, attribute(style, "parent-style-name"))
                self._resolved[key] = parent | own
        return self._resolved[key]

    def style_of(self, element: Element) -> dict[str, str]:
        family = FAMILIES.get(tag(element))
        return self.style(family, attribute(element, "style-name")) if family else {}

    def as_shown(self, element: Element, inherited: dict[str, str], paper: str) -> None:
        """Remove the hidden and struck text within an element, and spell out its superscripts."""
        style = inherited | self.style_of(element)
        struck = style.get("text-line-through-style", "none") != "none"
        unseen = struck or style.get("display", "true") != "true"
        position = style.get("text-position", "0")
        high = position.startswith("super") or position[:1] in tuple("123456789")
        paper = self._paper(element, paper)
        ink = "" if style.get("use-window-font-color") == "true" else style.get("color", "")
        size = re.fullmatch(r"(\d+\.?\d*)pt", style.get("font-size", ""))

        def shown(text: str | None) -> str | None:
            if unseen or not text or self.faint.hides(text, ink, paper, size and float(size[1])):
                return None
            return raised(text) if high else text

        element.text = shown(element.text)
        for child in list(element):
            child.tail = shown(child.tail)
            if _is_hidden(child) or (unseen and tag(child) in ("note", "frame")):
                drop(child)
            else:
                self.as_shown(child, {} if tag(child) in ("note", "frame") else style, paper)

    def _paper(self, element: Element, behind: str) -> str:
        name, kind = attribute(element, "style-name"), tag(element)
        if kind in SURFACES:
            # A slide's table takes its colours from a template.
            return "" if tag(self.body) == "presentation" else fill(self.style(kind, name), behind)
        if ":drawing:" not in element.tag or kind in ("page", "text-box"):
            return fill(self.style_of(element), behind)
        own = self.style("graphic", name) or self.style("presentation", name)
        return fill(own, behind) if kind == "frame" or "fill" in own else ""


def fill(style: dict[str, str], behind: str) -> str:
    """The colour of a surface, or nothing if it has more than one."""
    if style.get("fill", "none") != "none":
        return style.get("fill-color", "") if style["fill"] == "solid" else ""
    colour = style.get("background-color", "transparent")
    return behind if colour == "transparent" else colour


def _is_hidden(element: Element) -> bool:
    match tag(element):
        case "section":
            return attribute(element, "display", "true") != "true"
        case "hidden-text":
            return attribute(element, "is-hidden") != "false"
        case "p" | "h":
            fields = element.iter(f"{TEXT}hidden-paragraph")
            return any(attribute(field, "is-hidden") != "false" for field in fields)
    return attribute(element, "display") in ("none", "printer")
