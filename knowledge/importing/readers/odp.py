"""OpenDocument presentations, without their hidden slides and shapes."""

import re
from math import inf

from lxml import etree

from knowledge.importing.blocks import Content
from knowledge.importing.readers import converted, slides
from knowledge.importing.readers.faint import WHITE
from knowledge.importing.readers.office import Element, add, attribute, drop, tag
from knowledge.importing.readers.opendocument import TEXT, OpenDocument, fill

FRAME = "page-number", "date-time", "header", "footer"
MILLIMETRES = {"mm": 1, "cm": 10, "in": 25.4, "pt": 25.4 / 72}


def read(data: bytes) -> Content:
    document = OpenDocument(data, "presentation")
    hidden = []
    for number, page in enumerate(document.body.findall("{*}page"), 1):
        if document.style_of(page).get("visibility") == "hidden":
            hidden.append(number)
            page.clear()
        document.as_shown(page, {}, _paper(document, page))
        drawn = [(shape, _is_filled(document, shape)) for shape in page if tag(shape) != "notes"]
        for n, (shape, _) in enumerate(drawn, 1):
            later = [_box(each) for each, filled in drawn[n:] if filled]
            if "".join(shape.itertext()).strip() and slides.is_covered(_box(shape), later):
                document.faint.doubt(number)
        size = _size(document, page)
        for shape in [*page, *page.iterfind("{*}notes/*")]:
            beside = shape.getparent() is page and _is_beside(shape, *size)
            if beside or attribute(shape, "class") in FRAME:
                drop(shape)
        # anydoc puts titles first, so the slide's mark goes on a page of its own.
        page.addprevious(opening := document.body.makeelement(page.tag))
        etree.SubElement(add(opening, "frame", "text-box"), f"{TEXT}p").text = converted.SLIDE
    blocks = converted.blocks(document.package.edited(), "odp")
    return Content([*slides.arranged(blocks, hidden), *document.faint.found], date=document.date())


def _paper(document: OpenDocument, page: Element) -> str:
    """A slide's colour, if nothing is drawn on it."""
    name = attribute(page, "master-page-name")
    masters = [each for each in document.masters() if attribute(each, "name") == name]
    if any(_is_filled(document, shape) for each in (page, *masters) for shape in each):
        return ""
    styles = (document.style("drawing-page", attribute(each, "style-name")) for each in masters)
    return fill(next(styles, {}), WHITE)


def _is_filled(document: OpenDocument, shape: Element) -> bool:
    name = attribute(shape, "style-name")
    style = document.style("graphic", name) or document.style("presentation", name)
    filled = style.get("fill", "none") != "none"
    return filled or tag(shape) == "g" or shape.find("{*}image") is not None


def _box(shape: Element) -> slides.Box:
    return slides.Box(*(_length(shape, name) for name in ("x", "y", "width", "height")))


def _size(document: OpenDocument, page: Element) -> tuple[float, float]:
    found = {attribute(each, "name"): each for each in document.masters()}
    layout = found.get(
        attribute(found.get(attribute(page, "master-page-name")), "page-layout-name")
    )
    size = None if layout is None else layout.find("{*}page-layout-properties")
    return _length(size, "page-width") or inf, _length(size, "page-height") or inf


def _is_beside(shape: Element, width: float, height: float) -> bool:
    """Whether it was left outside the slide, where no audience sees it."""
    x, y, across, down = _box(shape)
    return x >= width or y >= height or x + across < 0 or y + down < 0


def _length(element: Element | None, name: str) -> float:
    found = re.fullmatch(r"(-?[\d.]+)(mm|cm|in|pt)", attribute(element, name))
    return float(found[1]) * MILLIMETRES[found[2]] if found else 0
