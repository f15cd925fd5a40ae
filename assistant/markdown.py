"""Markdown to safe HTML: no raw HTML, no image, and no link that a source did not hold."""

import re
from collections.abc import Collection, Iterator
from html import escape
from importlib import import_module
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

_URL = re.compile(r"https?://(?:[^\s<>\"'`\[\]()，。、；（）]|\([^\s<>\"'`()]*\))+", re.IGNORECASE)
_PUNCTUATION = ".,;:!?*،؟»”"
_CITATION = re.compile(r"\[([0-9]{1,3})\]")


def render(text: str, *, urls: Collection[str] = (), cited: Collection[int] = ()) -> str:
    return _parser.render(text, {"urls": urls, "cited": cited, "linked": None})


def urls_in(value: Any) -> Iterator[str]:
    """Every URL written anywhere in a piece of JSON."""
    if isinstance(value, str):
        for url in _URL.findall(value):
            yield from (url, url.rstrip(_PUNCTUATION))
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from urls_in(item)


def literal(text: str) -> str:
    """Markdown that shows this text as it is, on one line."""
    return re.sub(r"[\\`*_\[\]<>&|~#]", r"\\\g<0>", " ".join(text.split()))


def _citation(state: StateInline, silent: bool) -> bool:
    mark = _CITATION.match(state.src, state.pos, state.posMax)
    if silent or not mark or int(mark[1]) not in state.env["cited"]:
        return False
    n = int(mark[1])
    button = f'<button type="button" class="cite" data-n="{n}">{n}</button>'
    state.push("html_inline", "", 0).content = button
    state.pos = mark.end()
    return True


def _anchor(url: str) -> str:
    return f'<a href="{escape(url)}" rel="noopener noreferrer nofollow" target="_blank">'


def _link_open(_: Any, tokens: Any, i: int, options: Any, env: Any) -> str:
    url = tokens[i].attrs["href"]
    env["linked"] = url in env["urls"]
    return _anchor(url) if env["linked"] else ""


def _link_close(_: Any, tokens: Any, i: int, options: Any, env: Any) -> str:
    linked, env["linked"] = env["linked"], None
    return "</a>" if linked else ""


def _text(_: Any, tokens: Any, i: int, options: Any, env: Any) -> str:
    text, html, position = tokens[i].content, "", 0
    for found in _URL.finditer(text) if env["linked"] is None else ():
        url = found[0].rstrip(_PUNCTUATION)
        if url in env["urls"]:
            html += f"{escape(text[position : found.start()])}{_anchor(url)}{escape(url)}</a>"
            position = found.start() + len(url)
    return html + escape(text[position:], quote=False)


def _cell(_: Any, tokens: Any, i: int, options: Any, env: Any) -> str:
    return f"<{tokens[i].tag}>"  # without the inline style that a content security policy forbids


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url  # it is compared with its source letter for letter


# Short rows are padded to their header's width, which would let a small table become a huge one.
import_module("markdown_it.rules_block.table").MAX_AUTOCOMPLETED_CELLS = 100  # type: ignore[attr-defined]

_parser = _Parser("js-default", {"breaks": True}).disable(["image", "reference"])
_parser.inline.ruler.before("link", "citation", _citation)
_parser.add_render_rule("link_open", _link_open)
_parser.add_render_rule("link_close", _link_close)
_parser.add_render_rule("text", _text)
_parser.add_render_rule("th_open", _cell)
_parser.add_render_rule("td_open", _cell)
