"""A web page without what its visitors do not read: menus, scripts and hidden parts."""

import re
from collections.abc import Iterable, Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from knowledge.importing import styles
from knowledge.importing.blocks import Block, Unread
from knowledge.importing.noise import CONTENTS, STEP_LABEL, is_contents
from knowledge.importing.readers.faint import quoted
from knowledge.importing.readers.html_hidden import CONTROLS, HEADINGS, classes, hidden

NOISE = """
    script, style, template, noscript, svg, iframe, object, canvas, select, textarea, dialog, nav,
    [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=menu],
    [role=menubar], [role=dialog], .navbar, .breadcrumb, .breadcrumbs, .headerlink, .skip-link,
    .navheader, .navfooter, .docnav, .toctree-wrapper, .mw-editsection, [role=doc-toc], rp,
    :is(.toc, #toc, .table-of-contents, .pagination, .pager):has(a):not(html, body, :has(h1, main)),
    :is(.nav, .menu, .sidebar, #nav, #menu, #sidebar):has(a):not(body, :has(h1, main, p)),
    button:not([aria-expanded], [aria-controls], [class*=accordion], [class*=collaps],
        [class*=faq], [class*=question], h1 *, h2 *, h3 *, h4 *, h5 *, h6 *, dt *)
"""
# Spelt out, since the parser takes `:is(main, article) *` for their children alone.
IN_TEXT = "main *, article *, section *, [role=main] *"
# These frame the page, unless they are inside its text.
FRAME = f"""
    :is(header, footer, aside, #footer, .site-footer):not(
        {IN_TEXT}, :has(h1), [role^=doc-], [class*=footnote])
"""
# Cards and tables have such a part too, for a price or a total.
FOOTER = f".footer:not({IN_TEXT}, table *, .footer *, :has(h1))"
# A text on cookies has such names too, but no button.
BANNERS = """
    :is(
        :is([id*=cookie i], [class*=cookie i], [aria-label*=cookie i], [id*=gdpr], [class*=gdpr]
            ):has(button, [role=button], [type=button]):not(:has(table, [aria-expanded])),
        :is(#cookie-notice, .cookie-notice):not(:has(h2)),
        #onetrust-consent-sdk, #CybotCookiebotDialog, #cookie-banner, .cookie-banner, .cookie-bar,
        #cookie-bar, #cookie-consent, .cookie-consent, .consent-banner, .cc-window, #didomi-host
    ):not(main, article, :has(h1, main, article),
        :is(main *, article *, [role=main] *):not(:has(button)))
"""
LONGEST_BANNER = 1500
CITATIONS = """
    a[href^='#']:is(sup *, :has(sup), [role=doc-noteref], [class*=footnote], [href^='#_ftn'],
        [href^='#sdfootnote'])
"""
LONGEST_NOTE = 2000
SENTENCE = 30  # characters: a hidden label is not worth a report
TYPEFACES = re.compile(r"font|icon|typekit", re.IGNORECASE)


def prune(page: LexborHTMLParser, gathered: Mapping[str, str]) -> list[Block]:
    """Returns the hidden sentences, and the style sheets that were not gathered."""
    sheets, missing = styles.applied(page, gathered)
    missing = [name for name in missing if not TYPEFACES.search(name)]
    unseen = hidden(page, sheets, complete=not missing)
    report: list[Block] = [Unread("style", name[-100:]) for name in missing]
    report += map(quoted, _sentences(page, unseen))
    _remove(unseen)
    _mark_struck(page)
    _place_footnotes(page)
    _name_tabs(page)
    _remove(node for node in page.css(BANNERS) if len(node.text(strip=True)) <= LONGEST_BANNER)
    _remove(page.css(f"{NOISE}, {FRAME}"))
    _remove(_closing_footer(page))
    _remove(_step_menus(page))
    _remove(node for node in page.css(":is(ul, ol, dl):not(li *, dd *)") if _is_contents(node))
    return report


def _sentences(page: LexborHTMLParser, nodes: list[LexborNode]) -> Iterator[str]:
    """The text of those that would otherwise have been read."""
    nodes = [node for node in nodes if len(node.text(strip=True)) >= SENTENCE]
    noise = page.css(f"head, {NOISE}, {FRAME}, {BANNERS}") if nodes else []
    unwanted = {each.mem_id for node in noise for each in node.traverse()}
    for node in nodes:
        if node.mem_id not in unwanted and node.tag not in ("html", "body"):
            yield node.text()


def _remove(nodes: Iterable[LexborNode]) -> None:
    for node in {node.mem_id: node for node in nodes}.values():
        if node.tag not in ("html", "body"):  # hidden only until a script has run
            node.decompose(recursive=False)


def _mark_struck(page: LexborHTMLParser) -> None:
    struck = page.css("s, del, strike, [data-struck]")
    inside: dict[int, LexborNode] = {}
    for node in struck:
        if node.mem_id not in inside:
            inside |= {each.mem_id: each for each in node.traverse(include_text=True)}
    for node in inside.values():
        if node.is_text_node and (text := (node.text_content or "").strip()):
            node.replace_with(f" ~~{text}~~ ")


def _place_footnotes(page: LexborHTMLParser) -> None:
    """A note moves to where it is cited."""
    links = [link for link in page.css(CITATIONS) if len(link.text(strip=True)) <= 6]
    anchors = page.css("[id], a[name]") if links else []
    targets = {node.attributes.get(name): node for node in anchors for name in ("name", "id")}
    notes: dict[int, LexborNode] = {}
    moved: set[int] = set()
    for link in links:
        note = targets.get((link.attributes["href"] or "")[1:])
        while note and note.tag in ("a", "span", "sup"):
            note = note.parent
        if not note or link.mem_id in moved or note.tag not in ("li", "p", "div", "aside"):
            continue
        inside = {each.mem_id for each in note.traverse()}
        if link.mem_id in inside or len(note.text()) > LONGEST_NOTE:
            continue
        moved |= inside
        notes[note.mem_id] = note
        _remove(back for back in note.css("a[href^='#']") if len(back.text(strip=True)) <= 4)
        mark = re.escape(link.text(strip=True).strip("[]"))
        text = re.sub(rf"^\[?{mark}[].)]?\s", "", " ".join(note.text().split()))
        raised = link.parent
        if raised and raised.tag == "sup":
            raised.unwrap()
        link.insert_after(f" ({text})")
        _remove([link])
    _remove(notes.values())


def _name_tabs(page: LexborHTMLParser) -> None:
    """A tab's label moves to its panel, which would otherwise not say what it is about."""
    tabs = page.css("[role=tab], [data-toggle=tab], [data-bs-toggle=tab]")
    panels = {node.id: node for node in page.css("[id]")} if tabs else {}
    named = []
    for tab in tabs:
        targets = (tab.attributes.get(name) or "" for name in (*CONTROLS, "href"))
        if panel := panels.get(next(filter(None, targets), "").lstrip("#")):
            panel.attrs["data-tab"] = tab.text()
            named.append(tab)
    _remove(named)


def _closing_footer(page: LexborHTMLParser) -> list[LexborNode]:
    """The last so named, if no text follows it and it is not one of a series."""
    if not (found := page.css(FOOTER)):
        return []
    places = [each.parent and (each.parent.tag, classes(each.parent)) for each in found]
    if places.count(places[-1]) > 1:
        return []
    node: LexborNode | None = found[-1]
    while node and node.tag != "body":
        if not node.next:
            node = node.parent
        elif not (node := node.next).is_comment_node and node.text(strip=True):
            return []
    return found[-1:]


def _step_menus(page: LexborHTMLParser) -> Iterator[LexborNode]:
    """The smallest block around each link to the previous or next page, if it holds no sentence."""
    for link in page.css("a[href]"):
        own = link.attributes
        if not (
            own.get("rel") in ("prev", "next")
            or own.get("accesskey") in ("p", "n")
            or STEP_LABEL.fullmatch(link.text()[:200].strip())
        ):
            continue
        block = link.parent
        while block and block.tag in ("li", "td", "tr", "tbody", "span", "b", "strong"):
            block = block.parent
        if block and block.tag in ("p", "div", "ul", "table") and not block.css_first(HEADINGS):
            links = block.css("a")
            rest = block.text()
            for each in links if len(rest) < 600 else ():
                rest = rest.replace(each.text(), "", 1)
            words = re.findall(r"\w+", rest)
            if not words or (len(links) > 1 and len(words) < 12 and not re.search(r"\.\s*$", rest)):
                yield block


def _is_contents(node: LexborNode) -> bool:
    links = node.css("a[href]")
    linked = sum(len(link.text(strip=True)) for link in links)
    if not links or linked < 0.9 * len(node.text(strip=True)):
        return False
    before = node.prev
    while before and not before.text(strip=True):
        before = before.prev
    if before and CONTENTS.fullmatch(before.text(strip=True)[:100]):
        return True
    targets = [link.attributes.get("href") or "" for link in links]
    return is_contents(targets, nested=len(node.css("ul, ol, dl")) > 1)
