"""Web pages: what a visitor reads in the main text, without menus, scripts and hidden parts."""

import datetime
import re
from collections.abc import Iterator, Mapping
from itertools import islice, takewhile, zip_longest

from selectolax.lexbor import LexborHTMLParser, LexborNode

from knowledge.importing.blocks import Block, Content, Heading, Prose, Table, Unread
from knowledge.importing.readers.html_hidden import classes
from knowledge.importing.readers.html_page import prune
from knowledge.importing.readers.merged import Cell, unmerge
from knowledge.importing.text import decode, iso_date, one_line, raised, web_address

HEADINGS = {f"h{level}": level for level in range(1, 7)} | {"summary": 7}
PARAGRAPHS = {"p", "pre", "blockquote", "ul", "ol", "dl", "section", "article", "table", "figure"}
LINES = {"br", "div", "li", "dt", "dd", "tr", "td", "th", "caption", "address", "hr", *HEADINGS}
PARAGRAPH = "\u2029"
CHARSET = re.compile(
    rb"<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=[\s\"']*([\w-]+)", re.IGNORECASE
)
HEAD = 100_000  # bytes
# Browsers take these names for Windows-1252, and the parser does not.
LATIN = re.compile(rb"(iso-?8859-1|latin-?1|us-ascii)$")
DATES = (
    "meta:is([property='article:modified_time'], [itemprop=dateModified], [name=last-modified i])",
    "meta:is([property='article:published_time'], [itemprop=datePublished], [name=date i])",
)
MAILTO = re.compile(r"mailto:[\w.+-]+@[\w.-]+(\?|$)")
ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
HIDING = re.compile(
    r"(?<!\S)((is-|u-)?(hidden|hide|invisible)|d-none|(draft|unpublished|private|secret)\S*"
    r"|(internal|staff)-\S+)(?!\S)"
)
ICON = 100  # pixels


def read(data: bytes, styles: Mapping[str, str] | None = None) -> Content:
    charset = found[1].lower() if (found := CHARSET.search(data, 0, HEAD)) else b"utf-8"
    # An editor that saves a page as UTF-8 leaves its old declaration in place.
    if not charset.startswith(b"utf") and data.decode(errors="ignore").encode() != data:
        # Unlike a browser, the parser looks only at the first kilobyte.
        meta = b"<meta charset=%b>" % LATIN.sub(b"windows-1252", charset)
        page = LexborHTMLParser(meta + data, encoding=True, scripting=True)
    else:
        page = LexborHTMLParser(decode(data), scripting=True)
    title, canonical = page.css_first("head title"), page.css_first("link[rel=canonical]")
    date = _date(page)
    report = prune(page, styles or {})
    main = page.css_first("main, [role=main]") or page.body
    return Content(
        [*blocks(main), *_unread(main), *report] if main else [],
        title.text() if title else "",
        (canonical.attributes.get("href") or "") if canonical else "",
        date,
        unvetted=bool(main and any(isinstance(r, Unread) for r in report) and _looks_hidden(main)),
    )


def _looks_hidden(root: LexborNode) -> bool:
    """Whether the name of a class says that a missing style sheet hides its text."""
    named = (node for node in root.css("[class]") if HIDING.search(classes(node)))
    return any(node.text(strip=True) for node in named)


def fragment(markup: str) -> list[Block]:
    """The blocks of some HTML inside another format."""
    prune(page := LexborHTMLParser(markup), {})
    return list(blocks(page.body)) if page.body else []


def _date(page: LexborHTMLParser) -> datetime.date | None:
    stated = (node.attributes.get("content") or "" for each in DATES for node in page.css(each))
    return next(filter(None, map(iso_date, stated)), None)


def _unread(root: LexborNode) -> Iterator[Unread]:
    for node in root.css("math:not([alttext]), img:not([alt], a *)"):
        width = (node.attributes.get("width") or "")[:5]
        if node.tag == "math":
            yield Unread("equation")
        elif not (width.isdecimal() and int(width) < ICON):
            source = node.attributes.get("src") or ""
            yield Unread("picture", "" if "data:" in source else source.split("/")[-1][:100])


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
            yield (node.text_content or "").replace("\n", " ")
        elif node.tag == "sup" and not node.css_first("a"):
            yield raised(node.text())
        elif node.tag == "math":  # its text alone would read a half as 12
            yield node.attributes.get("alttext") or "…"
        elif structure and node.tag == "pre":
            yield Prose(node.text())
        elif structure and node.tag in HEADINGS:
            yield Heading(one_line(_text(node)), HEADINGS[node.tag], anchor=_anchor(node))
        elif structure and node.tag == "table" and (table := _table(node)):
            yield table
        elif node.is_element_node:
            before, after = _marks(node, numbers)
            yield before
            stack += [after, *_last_first(node)]


def _anchor(heading: LexborNode) -> str:
    """Its own name, or that of a mark inside it or just before it, or of the section it opens."""
    marks = [heading, *heading.css("a[id], a[name], span[id]")]
    node = heading
    for _step in range(8):
        if not (before := node.prev):
            if not node.parent or node.parent.tag in ("main", "body"):
                break
            marks.append(node := node.parent)
        elif before.text(strip=True):
            break
        elif (node := before).tag in ("a", "span"):
            marks.append(node)
    section = [mark for mark in marks if mark.tag == "section"]  # Its name is the readable one.
    names = (each.id or each.attributes.get("name") for each in [heading, *section, *marks])
    return next(filter(None, names), "")


def _last_first(node: LexborNode) -> Iterator[LexborNode]:
    return reversed([*node.iter(include_text=True)])


def _marks(node: LexborNode, numbers: dict[int, int]) -> tuple[str, str]:
    """The Markdown that goes before and after an element's text."""
    parent, own = node.parent, node.attributes
    if node.tag == "li" and parent and parent.tag == "ol":
        return f"\n{_number(node, parent, numbers)}. ", "\n"
    if tab := own.get("data-tab"):
        return f"{PARAGRAPH}{one_line(tab)}\n", PARAGRAPH
    if node.tag == "input" and own.get("type") in ("checkbox", "radio"):
        switch = parent and parent.tag not in ("li", "td", "label", "p")  # it opens a panel
        return "" if switch else "☒ " if "checked" in own else "☐ ", ""
    if node.tag == "img" and parent and parent.tag == "td":  # such as a tick
        return f" {own.get('alt') or ''} ", ""
    if node.tag == "sup":
        return " ", ""
    if node.tag == "li":
        return "\n- ", "\n"
    if node.tag == "a" and (url := _address(own.get("href") or "")):
        return ("[", f"]({url})") if node.text(strip=True) else ("", "")
    if node.tag in PARAGRAPHS and not (parent and parent.tag == "li"):
        return PARAGRAPH, PARAGRAPH
    return ("\n", "\n") if node.tag in LINES else ("", " " if node.tag in PARAGRAPHS else "")


def _address(target: str) -> str:
    return target.partition("?")[0] if MAILTO.match(target) else web_address(target)


def _number(item: LexborNode, ordered: LexborNode, numbers: dict[int, int]) -> str:
    own = ordered.attributes
    step = -1 if "reversed" in own else 1
    if ordered.mem_id not in numbers:
        first = 1 if step > 0 else sum(child.tag == "li" for child in ordered.iter())
        numbers[ordered.mem_id] = _integer(own.get("start"), first)
    number = _integer(item.attributes.get("value"), numbers[ordered.mem_id])
    numbers[ordered.mem_id] = number + step
    kind = own.get("type") or ""
    if kind in ("a", "A") and 0 < number <= 26:
        return chr(ord(kind) + number - 1)
    if kind in ("i", "I") and 0 < number < 40:
        roman = "x" * (number // 10) + ROMAN[number % 10]
        return roman if kind == "i" else roman.upper()
    return str(number)


def _integer(value: str | None, default: int) -> int:
    found = re.match(r"\s*-?[0-9]{1,9}", value or "")
    return int(found[0]) if found else default


def _tidy(words: list[str]) -> str:
    paragraphs = (
        "\n".join(filter(None, map(one_line, text.split("\n"))))
        for text in "".join(words).split(PARAGRAPH)
    )
    return "\n\n".join(filter(None, paragraphs))


def _table(node: LexborNode) -> Table | None:
    """A table of data; nothing if it only lays the page out."""
    if any(inner.tag in ("table", "h1", "h2", "h3") for inner in islice(node.traverse(), 1, None)):
        return None
    cells = ([cell for cell in line.iter() if cell.tag in ("td", "th")] for line in node.css("tr"))
    lines = [line for line in cells if line]
    rows = unmerge([Cell(_text(cell), *_spans(cell)) for cell in line] for line in lines)
    if len(rows) < 2 or max(map(len, rows)) < 2:
        return None
    start = next((n for n, row in enumerate(rows) if len(set(row)) > 1), 0)
    captions = (_text(child) for child in node.iter() if child.tag == "caption")
    title = " ".join([*captions, *(row[0] for row in rows[:start])])
    named = len([*takewhile(lambda line: all(map(_is_header, line)), lines)])
    if not named and all([cell.tag for cell in line] == ["th", "td"] for line in lines):
        return Table(["", ""], rows[start:], title=title)  # each row names itself
    end = named if start < named < len(rows) else start + 1
    columns = zip_longest(*rows[start:end], fillvalue="")
    header = [" ".join(dict.fromkeys(filter(None, names))) for names in columns]
    return Table(header, rows[end:], title=title)


def _is_header(cell: LexborNode) -> bool:
    return cell.tag == "th" or not cell.text(strip=True)


def _text(node: LexborNode) -> str:
    return _tidy([str(item) for item in _walk(node, structure=False)])


def _spans(cell: LexborNode) -> Iterator[int]:
    for name in ("colspan", "rowspan"):
        span = _integer(cell.attributes.get(name), 1)
        yield 10**9 if (name, span) == ("rowspan", 0) else max(span, 1)  # 0: to the end
