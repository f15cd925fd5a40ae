"""OpenDocument text, without what its styles, sections and fields hide."""

from knowledge.importing.blocks import Content
from knowledge.importing.readers import converted
from knowledge.importing.readers.faint import BACKDROP, WHITE
from knowledge.importing.readers.office import attribute, drop
from knowledge.importing.readers.opendocument import TEXT, OpenDocument, fill


def read(data: bytes) -> Content:
    document = OpenDocument(data, "text")
    body = document.body
    document.as_shown(body, {}, _page_colour(document))
    for paragraph in body.iter(f"{TEXT}p", f"{TEXT}h"):
        match document.style_of(paragraph).get("named"):
            case "title":
                paragraph.tag = f"{TEXT}h"
                paragraph.text = converted.TITLE + (paragraph.text or "")
            case "caption" | "table":
                paragraph.text = converted.CAPTION + (paragraph.text or "")
    boxes = {attribute(box, "id"): box for box in body.iter("{*}checkbox")}
    for control in list(body.iter("{*}control")):
        if (box := boxes.get(attribute(control, "control"))) is None:
            drop(control, converted.FORM)
        else:
            ticked = attribute(box, "current-state") == "checked"
            drop(control, f"{'☒' if ticked else '☐'} {attribute(box, 'label')}")
    blocks = converted.blocks(document.package.edited(), "odt")
    return Content([*blocks, *document.faint.found], date=document.date())


def _page_colour(document: OpenDocument) -> str:
    """A picture that lies over the text is reported on the way."""
    body = document.body
    paper = WHITE
    for root in (body, *document.masters()):
        for shape in root.iter("{*}frame", "{*}custom-shape", "{*}rect"):
            style = document.style("graphic", attribute(shape, "style-name"))
            if style.get("wrap") != "run-through" or attribute(shape, "anchor-type") == "as-char":
                continue
            if style.get("run-through") == "background" or root is not body:
                paper = BACKDROP
            elif not "".join(shape.itertext()).strip():
                document.faint.doubt()
        for layout in root.iterfind("{*}page-layout-properties"):
            if fill({key.rpartition("}")[2]: v for key, v in layout.items()}, WHITE).strip("#fF"):
                paper = BACKDROP
    return paper
