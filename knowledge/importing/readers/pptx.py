"""PowerPoint presentations, without their hidden slides and shapes."""

from lxml import etree

from knowledge.importing.blocks import Block, Content, Unread
from knowledge.importing.readers import converted, slides
from knowledge.importing.readers.charts import format_charts
from knowledge.importing.readers.faint import Faint
from knowledge.importing.readers.office import TRUE, Element, Package, attribute, drop
from knowledge.importing.readers.pptx_faint import Slide
from knowledge.importing.text import raised

OPENING = f"""
    <sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"><txBody>
    <p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main">
    <pPr><buNone/></pPr><r><rPr strike="noStrike"/><t>{converted.SLIDE}</t></r></p></txBody></sp>
"""


def read(data: bytes) -> Content:
    package = Package(data)
    main = package.main("presentation")
    parts, hidden = package.targets(main), []
    unread: list[Block] = []
    faint = Faint()
    size = package.xml(main).find("{*}sldSz")
    if not (entries := package.xml(main).findall("{*}sldIdLst/{*}sldId")):
        return Content([])
    for page, entry in enumerate(entries, 1):
        name = parts[attribute(entry, "id")]
        slide = package.xml(name)
        shapes = slide.find("{*}cSld/{*}spTree")
        notes = [package.xml(part) for part in package.related(name, "notesSlide")]
        if slide.get("show", "1") not in TRUE:
            hidden.append(page)
            for each in (shapes, *notes):
                each.clear()
        for each in (shapes, *notes):
            _as_shown(each)
        for shape in list(shapes):
            if size is not None and _is_beside(shape, int(size.get("cx")), int(size.get("cy"))):
                drop(shape)
        Slide(package, name).drop_faint(faint, page)
        if next(shapes.iter("{*}videoFile", "{*}audioFile", "{*}contentPart"), None) is not None:
            unread.append(Unread("object", page=page))
        format_charts(package, name)
        shapes.insert(0, etree.fromstring(OPENING))
    blocks = converted.blocks(package.edited(), "pptx")
    return Content([*slides.arranged(blocks + unread, hidden), *faint.found], date=package.date())


def _as_shown(root: Element) -> None:
    for about in list(root.iter("{*}cNvPr")):
        if about.get("hidden") in TRUE:
            drop(about.getparent().getparent())
    for style in root.iterfind(".//{*}r/{*}rPr[@baseline]"):
        if float(style.get("baseline").rstrip("%")) > 0:
            for text in style.itersiblings("{*}t"):
                text.text = raised(text.text or "")


def _is_beside(shape: Element, width: int, height: int) -> bool:
    """Whether it was left outside the slide, where no audience sees it."""
    frame = shape.find("{*}*/{*}xfrm") if shape.find("{*}xfrm") is None else shape.find("{*}xfrm")
    if frame is None or frame.get("rot", "0") != "0" or len(frame) < 2:
        return False
    x, y = int(frame[0].get("x", 0)), int(frame[0].get("y", 0))
    right, bottom = x + int(frame[1].get("cx", 0)), y + int(frame[1].get("cy", 0))
    return x >= width or y >= height or right < 0 or bottom < 0
