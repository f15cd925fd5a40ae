"""Word documents. What Word hides is removed, and what anydoc would miss is spelt out for it."""

from collections.abc import Iterator

from lxml import etree

from knowledge.importing.blocks import Content
from knowledge.importing.readers import converted
from knowledge.importing.readers.charts import format_charts
from knowledge.importing.readers.faint import BACKDROP, BLACK, WHITE, Faint
from knowledge.importing.readers.office import TRUE, Element, Package, add, attribute, tag
from knowledge.importing.text import raised

UNSEEN = ("vanish", "strike", "dstrike")
FIELD = ("rPr", "fldChar", "instrText")  # without these, the rest of a field would be misread
ROLES = {"title": converted.TITLE, "caption": converted.CAPTION}
# Symbol fonts draw these in place of the letter with that code.
SYMBOLS = {
    "Wingdings": dict(zip("\xfb\xfc\xfd\xfe\xa8oqx\xe0\xe8\xa7\x9f", "✗✓☒☑☐☐☐☒→→▪•", strict=True)),
    "Wingdings 2": dict(zip("OPQRST\xa3", "✗✓☒☑☒☒☐", strict=True)),
    "Symbol": dict(zip("\xa3\xb3\xb1\xb4\xb0\xb9\xae\xb7-m", "≤≥±×°≠→•−µ", strict=True)),
}


def read(data: bytes) -> Content:
    package = Package(data)
    main = package.main("document")
    styles = Styles([package.xml(name) for name in package.related(main, "styles")])
    faint, page = Faint(), _page_colour(package, main)
    for name in (main, *package.related(main, "footnotes"), *package.related(main, "endnotes")):
        root = package.xml(name)
        _remove_unseen(root)
        for paragraph in list(root.iter("{*}p")):
            _paragraph(paragraph, styles, faint, page)
        if any(map(_is_in_front, root.iter("{*}anchor"))):
            faint.doubt()
        _spell_out(root)
        etree.strip_tags(root, "{*}sdt", "{*}sdtContent")  # anydoc skips the rows that these wrap
    format_charts(package, main)
    return Content([*converted.blocks(package.edited(), "docx"), *faint.found], date=package.date())


class Styles:
    """Each style's name, and the properties of text that it sets or inherits."""

    def __init__(self, parts: list[Element]) -> None:
        styles = {attribute(s, "styleId"): s for part in parts for s in part.iter("{*}style")}
        self.names = {key: _value(style, "{*}name").lower() for key, style in styles.items()}
        self.properties: dict[str, dict[str, str]] = {}
        self.shading: dict[str, str] = {}  # Of the styles that have any, its colour if it is one.
        for key in styles:
            chain = [key]
            while (base := _value(styles[chain[-1]], "{*}basedOn")) in styles and base not in chain:
                chain.append(base)
            for each in reversed(chain):
                if (fill := _fill(styles[each].find("{*}pPr/{*}shd"))) is not None:
                    self.shading[key] = fill
                elif any(_fill(shd) is not None for shd in styles[each].iter("{*}shd")):
                    self.shading[key] = ""
            self.properties[key] = {
                name: value
                for each in reversed(chain)
                for name, value in _properties(styles[each].find("{*}rPr")).items()
            }

    def of(self, own: Element | None, paragraph_style: str) -> dict[str, str]:
        direct = _properties(own)
        outer = self.properties.get(paragraph_style, {})
        inner = self.properties.get(direct.get("rStyle", ""), {})
        # One style cannot show what another hides. Only direct formatting can.
        return outer | inner | {name: "1" for name in UNSEEN if outer.get(name) in TRUE} | direct


def _value(element: Element, path: str) -> str:
    return attribute(element.find(path), "val")


def _properties(element: Element | None) -> dict[str, str]:
    return {} if element is None else {tag(each): attribute(each, "val", "1") for each in element}


def _fill(shading: Element | None) -> str | None:
    """None if it is clear, and empty for a pattern."""
    if attribute(shading, "val", "clear") not in ("clear", "nil"):
        return ""
    return None if (fill := attribute(shading, "fill", "auto")) == "auto" else fill


def _page_colour(package: Package, main: str) -> str:
    parts = map(package.xml, [main, *package.related(main, "header")])
    if any(part.xpath("//*[@behindDoc='1' or contains(@style, 'z-index:-')]") for part in parts):
        return BACKDROP
    return attribute(package.xml(main).find("{*}background"), "color", WHITE)


def _paper(run: Element, found: dict[str, str], styles: Styles, page: str) -> str:
    if found.get("highlight", "none") != "none":
        return found["highlight"]
    for each in (run, *run.iterancestors("{*}p", "{*}tc", "{*}tbl", "{*}txbxContent")):
        own = f"{{*}}{tag(each)}Pr"
        if (fill := _fill(each.find(f"{own}/{{*}}shd"))) is not None:
            return fill
        style = _value(each, f"{own}/{{*}}{tag(each)}Style")
        if style in styles.shading or tag(each) == "txbxContent":
            return styles.shading.get(style, "")
    return page


def _is_faint(run: Element, found: dict[str, str], styles: Styles, faint: Faint, page: str) -> bool:
    ink, size = found.get("color", "auto"), found.get("sz", "")
    if ink == "auto":  # It turns white on dark shading, but not under a black highlighter.
        ink = BLACK if "highlight" in found else ""
    return faint.hides(
        "".join(text.text or "" for text in run.iterfind("{*}t")),
        ink,
        ink and _paper(run, found, styles, page),
        int(size) / 2 if size.isdecimal() else None,
    )


def _is_in_front(anchor: Element) -> bool:
    """A picture or a blank shape that the text runs under. Only a layout would tell which text."""
    over = anchor.get("behindDoc") not in TRUE and anchor.find("{*}wrapNone") is not None
    fills = (".//{*}blipFill", ".//{*}spPr/{*}solidFill")
    return over and anchor.find(".//{*}t") is None and any(map(anchor.findall, fills))


def _remove_unseen(root: Element) -> None:
    """Deleted or hidden rows and drawings, and tables of contents."""
    for element in list(root.iter("{*}trPr", "{*}docPr", "{*}docPartGallery")):
        found = _properties(element)
        if "del" in found or found.get("hidden") in TRUE or element.get("hidden") in TRUE:
            element.getparent().clear()
        elif attribute(element, "val") == "Table of Contents":
            next(element.iterancestors("{*}sdt"), element).clear()


def _paragraph(paragraph: Element, styles: Styles, faint: Faint, page: str) -> None:
    style = _value(paragraph, "{*}pPr/{*}pStyle")
    name = styles.names.get(style, "")
    for run in list(_runs(paragraph)):
        found = styles.of(run.find("{*}rPr"), style)
        unseen = name.startswith("toc ") or any(found.get(each) in TRUE for each in UNSEEN)
        if unseen or _is_faint(run, found, styles, faint, page):
            run[:] = [child for child in run if tag(child) in FIELD]
        elif found.get("vertAlign") == "superscript" or _is_lifted(run, found):
            for text in run.iterfind("{*}t"):
                text.text = raised(text.text or "")
    end = styles.of(paragraph.find("{*}pPr/{*}rPr"), style)
    if "del" in end or "moveFrom" in end or end.get("vanish") in TRUE:
        if paragraph.find(".//{*}t") is None:  # it takes no number in its list
            etree.strip_elements(paragraph, "{*}pPr")
    elif name in ROLES:
        add(paragraph, "r", "t").text = ROLES[name]


def _is_lifted(run: Element, properties: dict[str, str]) -> bool:
    """LibreOffice may write a superscript as digits that are moved up, by so many half points."""
    lift = properties.get("position", "")
    return lift.isdecimal() and int(lift) > 3 and run.findtext("{*}t", "").lstrip("-").isdecimal()


def _runs(element: Element) -> Iterator[Element]:
    """A paragraph's runs, without those of its text boxes."""
    for child in element:
        if tag(child) == "r":
            yield child
            for base in child.iterfind("{*}ruby/{*}rubyBase"):
                yield from _runs(base)
        else:
            yield from _runs(child)


def _spell_out(root: Element) -> None:
    names = "noBreakHyphen", "sym", "ruby", "ffData", "showingPlcHdr", "control", "altChunk"
    for element in list(root.iter(*(f"{{*}}{name}" for name in names))):
        parent = element.getparent()
        match tag(element):
            case "noBreakHyphen":
                _write(element, "-")
            case "sym":
                _write(element, _symbol(element))
            case "ruby":
                _write(
                    element, "".join(t.text or "" for t in element.iterfind("{*}rubyBase//{*}t"))
                )
            case "ffData":
                _write(parent, _answer(element))
            case "control":
                _write(parent, converted.FORM)
            case "altChunk":
                element.addprevious(paragraph := add(parent, "p"))
                add(paragraph, "r", "t").text = converted.OBJECT
            case "showingPlcHdr" if attribute(element, "val", "1") in TRUE:
                for text in parent.getparent().iter("{*}t"):  # "Click here to enter text"
                    text.text = converted.FORM


def _write(before: Element, text: str) -> None:
    before.addprevious(new := add(before.getparent(), "t"))
    new.text = text


def _symbol(element: Element) -> str:
    code, font = int(attribute(element, "char", "20"), 16), attribute(element, "font")
    if code >= 0xF000 or font in SYMBOLS:
        return SYMBOLS.get(font, {}).get(chr(code & 0xFF), converted.OBJECT)
    return chr(max(code, 0x20))


def _answer(field: Element) -> str:
    """What an old-style tick box or drop-down list shows."""
    if (box := field.find("{*}checkBox")) is not None:
        state = _properties(box)
        return "☒" if state.get("checked", state.get("default")) in TRUE else "☐"
    entries = [attribute(entry, "val") for entry in field.iter("{*}listEntry")]
    chosen = int(_value(field, ".//{*}result") or _value(field, "{*}ddList/{*}default") or 0)
    return "".join(entries[chosen : chosen + 1])
