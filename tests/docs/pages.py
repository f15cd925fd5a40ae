"""The manual's pages, read as a Markdown renderer reads them."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from tests.servers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
markdown = MarkdownIt().enable("table")


@dataclass(frozen=True)
class Block:
    page: str
    language: str
    text: str


BLOCKS = [
    Block(page.stem, token.info, token.content)
    for page in PAGES
    for token in markdown.parse(page.read_text())
    if token.type in {"fence", "code_block"}
]


def select(page, selector):
    return LexborHTMLParser(markdown.render(page.read_text())).css(selector)


def anchors(page):
    """Headings, as GitHub names them."""
    headings = [heading.text().lower() for heading in select(page, "h1, h2, h3, h4")]
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}
