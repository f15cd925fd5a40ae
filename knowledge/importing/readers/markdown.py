"""Markdown and plain text. Whatever is not a heading or a table is kept as it was written."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from knowledge.importing.blocks import Block, Content, Heading, Piece, Prose, Table
from knowledge.importing.splitting import split
from knowledge.importing.text import clean, decode

# Only the layout matters here, and inline parsing is most of the cost.
PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
FRONT_MATTER = re.compile(r"---[ \t]*\n([a-z_]+:.*\n(?:(?:[\w-]+:|[ \t#]|- ).*\n|\n)*)---[ \t]*\n")
FIELD = re.compile(r"^(title|url):(.*)$", re.MULTILINE)
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
MARKUP = re.compile(r"\*\*|`|\{#[\w-]+\}$")
CELL_EDGE = re.compile(r"(?<!\\)\|")


def read(data: bytes) -> Content:
    text = decode(data).lstrip("\n")
    fields = {}
    if front := FRONT_MATTER.match(text):
        fields = {name: value.strip(" \t\"'") for name, value in FIELD.findall(front[1])}
        text = text[front.end() :]
    return Content(_blocks(text), **fields)


def split_markdown(text: str, title: str) -> list[Piece]:
    """The pieces of a text typed under `title`."""
    return list(split(_blocks(clean(text)), title))


def _blocks(text: str) -> Iterator[Block]:
    lines, tokens, done = text.split("\n"), PARSER.parse(text), 0
    for index, token in enumerate(tokens):
        if token.level or not token.map:
            continue
        start, end = token.map
        block: Block
        if token.type == "heading_open":
            block = Heading(MARKUP.sub("", tokens[index + 1].content), int(token.tag[1]))
        elif token.type == "table_open":
            block = Table(_cells(lines[start]), [_cells(line) for line in lines[start + 2 : end]])
        elif token.type == "html_block":
            block = Prose(COMMENT.sub("", token.content))  # readers of the page never saw these
        else:
            continue
        yield Prose("\n".join(lines[done:start]))
        yield block
        done = end
    yield Prose("\n".join(lines[done:]))


def _cells(line: str) -> list[str]:
    # The parser's own cells would drop those of a row that is wider than its header.
    cells = CELL_EDGE.split(line.strip().removeprefix("|"))
    return [cell.replace(r"\|", "|").strip() for cell in (cells if cells[-1] else cells[:-1])]
