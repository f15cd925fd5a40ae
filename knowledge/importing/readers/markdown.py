"""Markdown and plain text. Whatever is not a heading or a table is kept as it was written."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt

from knowledge.importing.blocks import Block, Content, Heading, Piece, Prose, Table
from knowledge.importing.readers import front_matter, html, markup
from knowledge.importing.splitting import split
from knowledge.importing.text import clean, decode, iso_date

# Only the layout matters here, and inline parsing is most of the cost.
PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
MARKUP = re.compile(r"\*\*|`|\{#[\w-]+\}$")
LAYOUT = re.compile(
    r"\s*</?(div|table|t[rdh]|tbody|thead|details|summary|p|h[1-6]|[uod]l|li|section|figure|center"
    r"|script|style|iframe|img|br|hr|a)[\s/>]"
)
CELL_EDGE = re.compile(r"(?<!\\)\|")


def read(data: bytes) -> Content:
    fields, text = front_matter.detach(decode(data))
    text, unknown = markup.rendered(text)
    return Content(
        [*blocks(text), *unknown],
        markup.rendered(fields.get("title", ""))[0],
        fields.get("url", ""),
        next(filter(None, (iso_date(fields.get(name, "")) for name in front_matter.DATES)), None),
    )


def split_markdown(text: str, title: str) -> list[Piece]:
    """The pieces of a text typed under `title`."""
    return list(split(blocks(clean(text)), title))


def blocks(text: str) -> Iterator[Block]:
    lines, tokens, done = text.split("\n"), PARSER.parse(text), 0
    closed = max((n + 1 for n, line in enumerate(lines) if "</table" in line), default=0)
    for index, token in enumerate(tokens):
        if token.level or not token.map or token.map[0] < done:
            continue
        start, end = token.map
        found: Iterable[Block]
        if token.type == "heading_open":
            found = [Heading(MARKUP.sub("", tokens[index + 1].content), int(token.tag[1]))]
        elif token.type == "table_open":
            found = [Table(_cells(lines[start]), [_cells(line) for line in lines[start + 2 : end]])]
        elif token.type == "html_block" and LAYOUT.match(token.content):
            if token.content.count("<table") > token.content.count("</table"):  # at a blank line
                end = next((n + 1 for n in range(end, closed) if "</table" in lines[n]), end)
            found = html.fragment("\n".join(lines[start:end]))
        elif token.type == "html_block":
            found = [Prose(COMMENT.sub("", token.content))]  # readers of the page never saw these
        else:
            continue
        yield Prose("\n".join(lines[done:start]))
        yield from found
        done = end
    yield Prose("\n".join(lines[done:]))


def _cells(line: str) -> list[str]:
    # The parser's own cells would drop those of a row that is wider than its header.
    cells = CELL_EDGE.split(line.strip().removeprefix("|"))
    return [cell.replace(r"\|", "|").strip() for cell in (cells if cells[-1] else cells[:-1])]
