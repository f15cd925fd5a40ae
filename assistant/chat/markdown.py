"""Markdown to safe HTML: no raw HTML, no image, and no link that a source did not hold."""

import re
import time
from collections.abc import Collection, Iterator
from html import escape
from itertools import takewhile
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

URL = re.compile(r"https?://(?:[^\s<>\"'`\[\]()，。、；（）]|\([^\s<>\"'`()]*\))+", re.IGNORECASE)
PUNCTUATION = ".,;:!?*،؟»”"
# Fences, code spans and escapes: the first branch of a verbose pattern that must leave them alone.
CODE = r"""
      ^[ \t>*.0-9-]* (?P<fence>```|~~~) (?![^\n]*[^`\n]`) .*? (?:^[ \t>]*(?P=fence)|\Z)
    | (?P<ticks>`{1,3}) [^`\n] [^\n]*? (?P=ticks) | \\.
"""
DEEPEST = 16  # levels of nesting, of which a list takes two
CPU_SECONDS = 0.25  # several times what the longest ordinary answer takes

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}", re.ASCII)
_STRONG = re.compile(r"\*\*(?=[^\s*])([^*`\n]{1,500})(?<=[^\s\\])\*\*(?!\*)")
_CJK = re.compile("[\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef]")
_BREAK = re.compile(r"&lt;br ?/?&gt;", re.IGNORECASE)
_CITATION = re.compile(r"\[([0-9]{1,3})\]")


class TooComplex(Exception):
    """Parsing this text would cost far more than its length warrants."""


def render(text: str, *, urls: Collection[str] = (), cited: Collection[int] = ()) -> str:
    """Text that is too complex is shown as it was written."""
    env = {"urls": urls, "cited": cited, "linked": None, "cell": False}
    try:
        return _parser.renderer.render(parse(_parser, text, env), _parser.options, env)
    except TooComplex:
        return "<p>" + escape(text, quote=False).replace("\n", "<br>\n") + "</p>\n"


def parse(parser: MarkdownIt, text: str, env: dict[str, Any]) -> list[Token]:
    lines = text.splitlines()
    # Short rows are padded to their header's width, so a small table can become a huge one.
    if len(lines) * max((line.count("|") for line in lines), default=0) > len(text) + 2000:
        raise TooComplex
    env["deadline"] = time.thread_time() + CPU_SECONDS
    return parser.parse(text, env)


def urls_in(value: Any) -> Iterator[str]:
    """Every URL written anywhere in a piece of JSON."""
    values = [value]
    for each in values:  # which grows
        if isinstance(each, str):
            for url in URL.findall(each) if "://" in each else ():
                yield from (url, url.rstrip(PUNCTUATION))
            yield from (f"mailto:{to}" for to in _EMAIL.findall(each)) if "@" in each else ()
        elif isinstance(each, dict):
            values += each.values()
        elif isinstance(each, list):
            values += each


def recipient(url: str) -> str:
    """Whom a `mailto:` link writes to. Its subject and body could carry private text away."""
    found = _EMAIL.match(url, len("mailto:")) if url.lower().startswith("mailto:") else None
    return found[0] if found else ""


def literal(text: str) -> str:
    """Markdown that shows this text as it is, on one line."""
    return re.sub(r"[\\`*_\[\]<>&|~#]", r"\\\g<0>", " ".join(text.split()))


class Parser(MarkdownIt):
    """Gives up on a text that is too deep or too slow. Call it through `parse`."""

    def __init__(self, **options: bool) -> None:
        super().__init__("js-default", options)
        self.block.ruler.before("table", "limits", _check_limits)
        self.inline.ruler.before("text", "limits", _check_limits)

    def normalizeLink(self, url: str) -> str:
        return url  # it is compared with its source letter for letter


def _check_limits(state: Any, *position: object) -> bool:
    if state.level > DEEPEST or time.thread_time() > state.env["deadline"]:
        raise TooComplex
    return False


def _citation(state: StateInline, silent: bool) -> bool:
    mark = _CITATION.match(state.src, state.pos, state.posMax)
    if silent or not mark or int(mark[1]) not in state.env["cited"]:
        return False
    n = int(mark[1])
    button = f'<button type="button" class="cite" data-n="{n}">{n}</button>'
    state.push("html_inline", "", 0).content = button
    state.pos = mark.end()
    return True


def _cjk_strong(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside `**注意：**`, and Chinese is written without any."""
    found = _STRONG.match(state.src, state.pos, state.posMax)
    if silent or not found or not _CJK.search(state.src, max(state.pos - 1, 0), found.end() + 1):
        return False
    if state.src.count("**", 0, state.pos) % 2:  # these close another span
        return False
    end = state.posMax
    state.push("strong_open", "strong", 1)
    state.pos, state.posMax = found.span(1)
    state.md.inline.tokenize(state)
    state.push("strong_close", "strong", -1)
    state.pos, state.posMax = found.end(), end
    return True


def _anchor(url: str) -> str:
    return f'<a href="{escape(url)}" rel="noopener noreferrer nofollow" target="_blank">'


def _link_open(_: Any, tokens: Any, i: int, options: Any, env: Any) -> str:
    url = tokens[i].attrs["href"]
    if address := recipient(url):
        url = f"mailto:{address}"
        label = takewhile(lambda token: token.type != "link_close", tokens[i:])
        if not any(address in token.content for token in label):
            env["address"] = f" ({address})"
    env["linked"] = url in env["urls"]
    return _anchor(url) if env["linked"] else ""


def _link_close(_: Any, tokens: Any, i: int, options: Any, env: Any) -> str:
    linked, env["linked"] = env["linked"], None
    return ("</a>" if linked else "") + escape(env.pop("address", ""))


def _text(_: Any, tokens: Any, i: int, options: Any, env: Any) -> str:
    text, html, position = tokens[i].content, "", 0
    for found in URL.finditer(text) if env["linked"] is None else ():
        url = found[0].rstrip(PUNCTUATION)
        if url in env["urls"]:
            html += f"{escape(text[position : found.start()])}{_anchor(url)}{escape(url)}</a>"
            position = found.start() + len(url)
    html += escape(text[position:], quote=False)
    return _BREAK.sub("<br>", html) if env["cell"] else html  # a cell has no other way to break


def _cell(_: Any, tokens: Any, i: int, options: Any, env: Any) -> str:
    """Without the inline style that a content security policy forbids."""
    env["cell"] = tokens[i].nesting > 0
    return f"<{tokens[i].tag}>" if env["cell"] else f"</{tokens[i].tag}>\n"


_parser = Parser(breaks=True).disable(["image", "reference"])
_parser.inline.ruler.before("link", "citation", _citation)
_parser.inline.ruler.before("emphasis", "cjk_strong", _cjk_strong)
_parser.add_render_rule("link_open", _link_open)
_parser.add_render_rule("link_close", _link_close)
_parser.add_render_rule("text", _text)
for _name in ("th_open", "td_open", "th_close", "td_close"):
    _parser.add_render_rule(_name, _cell)
