"""Web pages: what a visitor reads in the main text, without menus, scripts and hidden parts."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from knowledge.importing.blocks import Block, Content, Heading, Prose, Table
from knowledge.importing.readers.merged import Cell, unmerge
from knowledge.importing.text import decode, one_line, web_address

NOISE = """
    script, style, template, noscript, svg, iframe, object, canvas, select, textarea, dialog, nav,
    [hidden]:not([hidden=until-found]), [style*="display:none" i], [style*="display: none" i],
    [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=menu],
    [role=menubar], [role=dialog], .navbar, .breadcrumb, .breadcrumbs, .headerlink, .skip-link,
    :is(.nav, .menu, .sidebar, #nav, #menu, #sidebar):has(a):not(body, :has(h1, main, p)),
    button:not([aria-expanded], [aria-controls], :is(h1, h2, h3, h4, h5, h6) *)
"""
# These frame the page, unless they are inside its text.
FRAME = ":is(header, footer, aside):not(:is(main, article, section, [role=main]) *)"
HEADINGS = {f"h{level}": level for level in range(1, 7)} | {"summary": 7}
PARAGRAPHS = {"p", "pre", "blockquote", "ul", "ol", "dl", "section", "article", "table", "figure"}
LINES = {"br", "div", "li", "dt", "dd", "tr", "td", "th", "caption", "address", "hr", *HEADINGS}
SPACES = re.compile(r"[ \t\n]+")
PARAGRAPH = "\u2029"


def read(data: bytes) -> Content:
    page = LexborHTMLParser(decode(data))
    title, canonical = page.css_first("head title"), page.css_first("link[rel=canonical]")
    for node in reversed(page.css(f"{NOISE}, {FRAME}:not(:has(h1))")):  # children before parents
        node.decompose()
    main = page.css_first("main, [role=main]") or page.body
    return Content(
        list(blocks(main)) if main else [],
        title.text() if title else "",
        (canonical.attributes.get("href") or "") if canonical else "",
    )


def blocks(root: LexborNode) -> Iterator[Block]:
    words: list[str] = []
    for item in _walk(root, structure=True):
        if isinstance(item, str):
            words.append(item)
        else:
            yield Prose(_tidy(words))
            yield item
            words = []
    yield Prose(_tidy(words))


def _walk(root: LexborNode, *, structure: bool) -> Iterator[str | Block]:
    """Text in reading order. It keeps its own stack, since pages nest deeper than Python does."""
    stack: list[LexborNode | str] = [*_last_first(root)]
    numbers: dict[int, int] = {}
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            yield SPACES.sub(" ", node.text_content or "")
        elif structure and node.tag == "pre":
            yield Prose(node.text())
        elif structure and node.tag in HEADINGS:
            yield Heading(one_line(_text(node)), HEADINGS[node.tag])
        elif structure and node.tag == "table" and (table := _table(node)):
            yield from (Prose(child.text()) for child in node.iter() if child.tag == "caption")
            yield from table
        elif node.is_element_node:
            before, after = _marks(node, numbers)
            yield before
            stack += [after, *_last_first(node)]


def _last_first(node: LexborNode) -> Iterator[LexborNode]:
    return reversed([*node.iter(include_text=True)])


def _marks(node: LexborNode, numbers: dict[int, int]) -> tuple[str, str]:
    """The Markdown that goes before and after an element's text."""
    parent = node.parent
    if node.tag == "li" and parent and parent.tag == "ol":
        numbers[parent.mem_id] = numbers.get(parent.mem_id, 0) + 1
        return f"\n{numbers[parent.mem_id]}. ", "\n"
    if node.tag == "li":
        return "\n- ", "\n"
    if node.tag == "a" and (url := web_address(node.attributes.get("href") or "")):
        return ("[", f"]({url})") if node.text(strip=True) else ("", "")
    if node.tag in PARAGRAPHS and not (parent and parent.tag == "li"):
        return PARAGRAPH, PARAGRAPH
    return ("\n", "\n") if node.tag in LINES else ("", " " if node.tag in PARAGRAPHS else "")


def _tidy(words: list[str]) -> str:
    paragraphs = (
        "\n".join(filter(None, map(one_line, text.split("\n"))))
        for text in "".join(words).split(PARAGRAPH)
    )
    return "\n\n".join(filter(None, paragraphs))


def _table(node: LexborNode) -> list[Block]:
    """A table of data, after any title that spans it; nothing if it only lays the page out."""
    if any(inner.tag in ("table", "h1", "h2", "h3") for inner in islice(node.traverse(), 1, None)):
        return []
    lines = ([cell for cell in line.iter() if cell.tag in ("td", "th")] for line in node.css("tr"))
    rows = unmerge([Cell(_text(cell), *_spans(cell)) for cell in line] for line in lines)
    if len(rows) < 2 or max(map(len, rows)) < 2:
        return []
    start = next((n for n, row in enumerate(rows) if len(set(row)) > 1), 0)
    return [*(Prose(row[0]) for row in rows[:start]), Table(rows[start], rows[start + 1 :])]


def _text(node: LexborNode) -> str:
    return _tidy([str(item) for item in _walk(node, structure=False)])


def _spans(cell: LexborNode) -> Iterator[int]:
    for name in ("colspan", "rowspan"):
        value = (cell.attributes.get(name) or "").strip()[:4]
        yield max(int(value), 1) if value.isdecimal() else 1
