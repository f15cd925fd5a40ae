"""The elements of a web page that its styles hide, and that no click would show."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from knowledge.importing.readers.faint import WHITE, is_faint

HEADINGS = "h1, h2, h3, h4, h5, h6"
CONTROLS = ("aria-controls", "data-target", "data-bs-target")
PANEL = re.compile(
    r"accordion|collaps|faq|answer|tab-?(pane|content|item)|tabbed|tabs?[-_]+(panel|body)"
    r"|toggle-?content",
    re.IGNORECASE,
)
PRIVATE = re.compile(r"draft|internal|private|unpublished", re.IGNORECASE)
# A script brings these in as the page is scrolled or turned.
MOVING = re.compile(
    r"animat|reveal|fade-?(in|up)|\bwow\b|elementor-invisible|carousel|swiper|slide"
)
CSS_COMMENT = re.compile(
    r"/\*.*?(?:\*/|\Z)|<!--|-->|@(?:import|charset)(?:\"[^\"]*\"|'[^']*'|[^;])*+;", re.DOTALL
)
# What each declaration says: whether an element is shown, or struck out.
DECLARATION = re.compile(
    r"(?<![\w-])(display|visibility|font-size|text-decoration|opacity|color|left|top|text-indent"
    r"|(?:max-)?height|overflow|animation|transition|(?:-webkit-)?background-clip"
    r"|background(?:-color|-image)?|position|color-scheme)"
    r"(?:-line|-y|-name|-property)?\s*:\s*([^;!]*)"
)
PAPER = "background", "background-color", "background-image"
CLASS = re.compile(r"[^(\[]*\.([\w-]++)")
STATE = re.compile(r":(hover|checked|target|focus[\w-]*)")
HIDING = re.compile(
    r"display:none|visibility:(hidden|collapse)|(font-size|opacity|(max-)?height):0[a-z%]*"
    r"|color:transparent|(left|top|text-indent):-(\d{4,}px|\d{3,}r?em)"
)


class Rule(NamedTuple):
    selector: str
    declarations: str
    always: bool  # It holds on every screen.
    needs: str  # A class without which it selects nothing.


def hidden(page: LexborHTMLParser, sheets: Iterable[str], *, complete: bool) -> list[LexborNode]:
    """Those that a style strikes out are marked on the way. `complete`: no sheet is missing."""
    nodes: dict[int, LexborNode] = {}
    styles: dict[tuple[int, str], str] = {}
    shown_somewhere: set[tuple[int, str]] = set()

    def apply(node: LexborNode, style: str, *, always: bool = True) -> None:
        nodes[node.mem_id] = node
        for name, value in DECLARATION.findall(style.lower()):
            if always:
                styles[node.mem_id, name] = value.strip()
            elif not HIDING.fullmatch(f"{name}:{value.strip()}"):
                shown_somewhere.add((node.mem_id, name))

    for node in page.css("font[color], [bgcolor], [background]"):
        own = node.attributes
        apply(node, f"color:{own['color']}" if "color" in own else "")
        apply(
            node,
            f"background:{own.get('bgcolor')}" if own.keys() & {"bgcolor", "background"} else "",
        )
    for node in page.css("[hidden]:not([hidden=until-found])"):
        apply(node, "display:none")
    rules = [rule for sheet in sheets for rule in _rules(sheet)]
    if rules:  # Most of a site's rules are for other pages.
        used = {"", *(name for node in page.css("[class]") for name in classes(node).split())}
        rules = [rule for rule in rules if rule.needs in used]
    rules = [*dict.fromkeys(rules[::-1])][::-1]  # of a repeated rule, the last
    for selector, style, always, _ in sorted(rules, key=_precedence):
        try:
            for node in page.css(selector):
                apply(node, style, always=always)
        except SelectolaxError:
            continue  # a browser skips it too
    for node in page.css("[style]"):
        apply(node, node.attributes.get("style") or "")
    found = []
    for (key, name), value in styles.items():
        node = nodes[key]
        if "line-through" in value:
            node.attrs["data-struck"] = ""
        elif (key, name) in shown_somewhere:
            continue
        elif HIDING.fullmatch(f"{name}:{value}"):
            found += [node] if _hides(name, node, styles) else []
        elif name == "color" and complete and is_faint(value, _paper(node, styles)):
            inner = ((each.mem_id, n) for each in [*node.traverse()][1:] for n in ("color", *PAPER))
            found += [] if any(each in styles for each in inner) else [node]
    opened = _controlled(page) if found else set()
    return [node for node in found if not _opens(node, opened)]


def _paper(node: LexborNode | None, styles: dict[tuple[int, str], str]) -> str:
    """The colour behind an element, unless a picture or another element may lie in between."""
    while node:
        own = {styles.get((node.mem_id, name), "none") for name in PAPER} - {"none", "transparent"}
        if own:
            return own.pop() if len(own) == 1 else ""
        if any((node.mem_id, name) in styles for name in ("position", "color-scheme")):
            return ""
        node = node.parent
    return WHITE


def _hides(name: str, node: LexborNode, styles: dict[tuple[int, str], str]) -> bool:
    """Some of the declarations that hide have other uses too."""

    def has(*names: str) -> bool:
        return any(styles.get((node.mem_id, each), "none") != "none" for each in names)

    match name:
        case "font-size":  # On a container, it closes the gaps between the children.
            return not any(node.iter())
        case "height" | "max-height":
            return styles.get((node.mem_id, "overflow"), "visible") != "visible"
        case "opacity":  # It fades in.
            return not has("animation", "transition")
        case "color":  # Its letters are cut out of a gradient.
            return not has("background-clip", "-webkit-background-clip")
        case "text-indent":  # A logo stands for it.
            return node.tag != "h1"
    return True


@lru_cache(64)
def _rules(sheet: str) -> list[Rule]:
    rules, above = [], []
    for text, brace in re.findall(r"([^{}]*+)([{}]|\Z)", CSS_COMMENT.sub("", sheet)):
        if brace == "{":
            above.append(text.strip())
        elif above and (selectors := above.pop()) and DECLARATION.search(text.lower()):
            always = all(re.fullmatch(r"@layer.*|@media (screen|all)", at) for at in above)
            if not any("print" in at for at in above) and not selectors.startswith("@"):
                for selector in re.split(r",(?![^()]*\))", selectors):
                    plain = STATE.sub(":not(html)", selector)  # What a pointer or a tick shows.
                    needs = found[1] if "\\" not in plain and (found := CLASS.match(plain)) else ""
                    rules.append(Rule(plain, text, always and plain == selector, needs))
    return rules


def _precedence(rule: Rule) -> tuple[bool, int, int]:
    selector, style, *_ = rule
    return "!important" in style, selector.count("#"), len(re.findall(r"[.\[:]", selector))


def _controlled(page: LexborHTMLParser) -> set[str]:
    controls = page.css("[aria-controls], [data-target], [data-bs-target]")
    names = " ".join(node.attributes.get(name) or "" for node in controls for name in CONTROLS)
    links = page.css("a[href^='#']:is([data-toggle], [data-bs-toggle], [role=tab], [onclick])")
    names += "".join(f" {link.attributes['href']}" for link in links)
    names += " ".join(f" {node.attributes['onclick']}" for node in page.css("[onclick]"))
    return set(re.findall(r"[\w-]+", names))


def _opens(node: LexborNode, opened: set[str]) -> bool:
    """Whether it is a collapsed answer or a tab, or waits for a script."""
    own = node.attributes
    if own.get("id") in opened or own.get("role") == "tabpanel":
        return True
    if PRIVATE.search(own.get("class") or ""):
        return False
    if MOVING.search(classes(node)) or "carousel" in classes(node.parent):
        return True
    if node.css_first("main, [role=main]"):
        return True
    if (own.get("id") or "").startswith("default") and "switch" in classes(node.parent):
        return True  # of the variants that a script chooses from, the usual one
    before = node.prev
    while before and not before.is_element_node:
        before = before.prev
    if node.tag == "span" or not before:
        return bool(re.search("answer|tab-?pane", classes(node)))
    if before.tag in ("button", "dt") or {"aria-expanded", "onclick"} & before.attributes.keys():
        return True
    if re.search("answer|tab-?(pane|content)", classes(node)):
        return True
    asks = before.text().rstrip().endswith(("?", "？", "؟"))
    titled = before.tag in HEADINGS.split(", ") and before.tag != "h1"
    panel = PANEL.search(f"{classes(node)} {classes(before)} {classes(node.parent)}")
    # A whole question that is hidden, with its answer, has nothing to click on.
    whole = classes(node) == classes(before) and node.css_first(f"{HEADINGS}, button, summary")
    control = titled or before.tag in ("label", "a") or before.css_first(f"button, {HEADINGS}")
    return bool((asks and titled) or (panel and (asks or control) and not whole))


def classes(node: LexborNode | None) -> str:
    return (node.attributes.get("class") or "") if node and node.is_element_node else ""
