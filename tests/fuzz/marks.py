"""Citations, links and offers: at no door, and after no piece, does an unsourced form come out."""

import asyncio
import json
import random
import re
import zlib
from itertools import pairwise

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from assistant.api.openai import additions
from assistant.api.openai.drafts import Draft
from assistant.chat import links, replies
from assistant.chat.events import SEARCH, Citation, Step
from assistant.chat.progress import Progress
from assistant.models import Status
from prompts.guardrails import OFFER
from tests.servers import SHARED

LONGEST = 60
URL = "https://shop.example/hours"
# A byte over 127 stands for one of these, since coverage cannot see into a pattern.
PIECES = [
    *(OFFER, OFFER[:8], OFFER[8:], URL, f"({URL})", f"[a]({URL})", f"<{URL}>", "(//e.example)"),
    *("https://e.example", "www.", "://", "mailto:a@e.example", "<img src=x>", "<b>", "&lt;"),
    *("[1]", " [7]", "[1, 2]", "【2】", "[^1]", "[1-2]", "[a]", "![a]", "](", "]: ", ' "t")'),
    *("\n", "\n\n", "```", "\n```\n", "~~~", "``", "    ", "> ", "- ", "**", "\n|-|-|\n", "注"),
    *("\xa0", "\u2028", "٢", " Word ", *"[]()<>!`\\|.: "),
]
TAGS = {
    *("html", "head", "body", "p", "br", "hr", "a", "em", "strong", "s", "code", "pre", "button"),
    *("blockquote", "ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"),
    *(f"h{n}" for n in range(1, 7)),
}
_trusting = MarkdownIt("js-default", {"html": True})
_loop = asyncio.new_event_loop()


def seeds():
    yield from (bytes([128 + n]) for n in range(len(PIECES)))
    for file in (SHARED / "files").glob("reply-*.txt"):
        yield file.read_text().encode("ascii", "ignore")
    for file in SHARED.glob("*/recorded/*.json"):
        texts = re.findall(r'"(?:text|content)\\": ?\\"([^"\\]+)', file.read_text())
        yield json.dumps("".join(texts))[1:-1].encode()


def check(data):
    parts = [chr(byte) if byte < 128 else PIECES[byte % 128 % len(PIECES)] for byte in data]
    chance = random.Random(zlib.crc32(data))
    text = "".join(parts).replace("\0", "")
    if text and chance.random() < 0.002:  # the longest reply, only to be timed
        unit = "".join(parts[-3:])
        text = (text + unit * 32_000)[:32_000]
        pieces = re.findall("(?s).{1,8}", text)
        _streamed(pieces)
        additions.taken_off(replies.write(_progress(pieces)).reply, 16_000)
        return
    cuts = sorted(chance.choices(range(len(text) + 1), k=3))
    pieces = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]

    written = replies.write(_progress(pieces))
    page = _inert(written.html, text)
    cited = {int(button.attributes["data-n"]) for button in page.css("button")}
    assert cited <= {source.n for source in written.sources}, text
    _inert(_trusting.render(written.reply), (text, written.reply))
    if "(" not in text:  # a link's target and title may go
        assert written.reply.count("Word") == text.count("Word"), (text, written.reply)
    assert set(re.findall("[A-Z]", written.reply)) <= {*text, *"YI"}, text

    screens = _streamed(pieces)
    for screen in set(screens):
        _inert(_trusting.render(screen), (pieces, screen))
    assert screens[-1] == _streamed([*text])[-1], (pieces, screens[-1])

    screens = _loop.run_until_complete(_appended(pieces, written.reply))
    for screen in set(screens) - {written.reply}:
        _inert(_trusting.render(screen), (pieces, screen))
    assert screens[-1].endswith(written.reply), pieces


def _progress(pieces, status=Status.ANSWERED):
    progress = Progress(
        passages=[Citation(n, "Hours", URL, "Nine.") for n in (1, 2)],
        earlier_steps=[Step(SEARCH, {}, True, {"passages": [{"url": URL}]})],
        status=status,
    )
    progress.leg.shown += pieces
    return progress


def _streamed(pieces):
    """What our own streams have sent after each piece."""
    stream, screens = links.StreamFilter(), [""]
    for piece in pieces:
        screens.append(screens[-1] + stream.feed(piece, {URL}))
    return [*screens, screens[-1] + stream.end({URL})]


async def _appended(pieces, reply):
    """The same for chat clients."""
    draft, screens = Draft(progress := _progress([], Status.STOPPED)), [""]
    for piece in pieces:
        progress.leg.shown.append(piece)
        screens.append(screens[-1] + await draft.more())
    return [*screens, screens[-1] + draft.rest(reply)]


def _inert(html, cause):
    page = LexborHTMLParser(html)
    for node in page.css("*"):
        assert node.tag in TAGS and node.attributes.get("href", URL) == URL, cause
    return page
