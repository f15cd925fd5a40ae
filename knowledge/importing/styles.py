"""Gathers the style sheets of a web page, which may hide some of its text."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

MOST = 60  # sheets for one page
TAGS = re.compile(rb"<(?:link|base)\b[^<>]*>|<style\b[^<]*</style>", re.IGNORECASE)
SHEETS = """
    style:not([media=print], noscript *),
    link[href]:is([rel~=stylesheet i], [as=style]):not([rel~=alternate i],
        [media=print]:not([onload]), noscript *)
"""
IMPORT = re.compile(
    r"""@import\s*+(?:url\(\s*+)?["']?([^"')\s]++)["']?\)?(?![^;{}]*print)[^;{}]*;""", re.IGNORECASE
)


def sheets(page: LexborHTMLParser) -> Iterator[str]:
    """A page's own styles in order, with each link to a sheet as an `@import`."""
    for node in page.css(SHEETS):
        href = (node.attributes.get("href") or "").strip().replace(" ", "%20")
        yield node.text() if node.tag == "style" else f'@import "{href}";'


def gather(data: bytes, address: str, fetch: Callable[[str], str | None]) -> dict[str, str]:
    """By the reference that names it, each sheet that `fetch` can get from its address."""
    if not (tags := TAGS.findall(data)):
        return {}
    page, found = LexborHTMLParser(b"".join(tags).decode(errors="replace")), {}
    with suppress(ValueError):  # an address that is none
        if base := page.css_first("base[href]"):
            address = urljoin(address, base.attributes["href"])
    queue = [(name, address) for text in sheets(page) for name in IMPORT.findall(text)]
    for count, (name, above) in enumerate(queue):
        if count >= MOST or name in found:
            continue
        with suppress(ValueError):
            if (text := fetch(own := urljoin(above, name))) is not None:
                found[name] = text
                queue += [(inner, own) for inner in IMPORT.findall(text)]
    return found


def applied(page: LexborHTMLParser, gathered: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The sheets in the order in which they apply, and the references of those not gathered."""
    texts, missing, seen = [], [], set()

    def take(text: str) -> None:
        for name in IMPORT.findall(text):
            if name not in gathered:
                missing.append(name)
            elif name not in seen:
                seen.add(name)
                take(gathered[name])
        texts.append(text)

    for text in sheets(page):
        take(text)
    return texts, missing
