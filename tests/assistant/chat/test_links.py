"""Which addresses in a reply stay links, whole or streamed."""

import re
import time

import pytest
from hypothesis import example, given, settings
from markdown_it import MarkdownIt

from assistant.chat import links
from tests.assistant.chat.test_markdown import elements
from tests.chunks import chunked, made_of
from tests.clients import STREAM, events, on_screen
from tests.standin import say

GOOD, EVIL = "https://shop.example/hours", "https://evil.example/?c=4471"
HOSTILE = made_of(
    *"[]()<>!`\\:| \n", "](", "![a]", "[a]", "```", "    ", "<img src=x>", GOOD, EVIL, "//e.example"
)


def assert_inert(text):
    """As a client that trusts its input would render it."""
    html = MarkdownIt("js-default", {"html": True}).render(text)
    for tag, attrs in elements(html):
        assert "src" not in attrs and attrs.get("href", GOOD) == GOOD, (tag, text)


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        (f"See [hours]({GOOD}) or {GOOD}.", None),
        (f"Run `curl {EVIL}`:\n```html\n<img src=x> a[0](1)\n```\nIf a < b [1]: yes![2]", None),
        (f'See [this]({EVIL}) ![chart]({EVIL} "x").', "See this chart."),
        (f"![a]({GOOD})", f"[a]({GOOD})"),
        (
            f"Open {EVIL}, <{EVIL}> or www.evil.example.",
            f"Open `{EVIL}`, `{EVIL}` or `www.evil.example`.",
        ),
        (f"{GOOD}'4471", f"<{GOOD}>'4471"),
        ("<img src=//evil.example>", r"\<img src=//evil.example>"),
        ("![a][b]\n\n[b]: //evil.example", "!\\[a][b]\n\n[b]\\: //evil.example"),
    ],
)
def test_only_a_source_s_address_stays_a_link(text, reply):
    assert links.filtered(text, {GOOD}) == (reply or text)


@settings(max_examples=400)
@given(chunked(HOSTILE))
@example(["\\", "<img src=x>"])
@example([f"{EVIL}\\<img src=x>[a]:"])
def test_no_reply_and_no_part_of_a_stream_fetches_or_links_elsewhere(chunks):
    assert_inert(links.filtered("".join(chunks), {GOOD}))
    stream, shown = links.StreamFilter(), ""
    for chunk in chunks:
        shown += stream.feed(chunk, {GOOD})
        assert_inert(shown)
    shown += stream.end({GOOD})
    assert_inert(shown)
    assert not re.search("://evil", shown)


def through_stream(pieces):
    stream = links.StreamFilter()
    return "".join(stream.feed(piece, {GOOD}) for piece in pieces) + stream.end({GOOD})


def test_a_stream_is_the_same_wherever_it_is_cut():
    text = f"Two www.;{GOOD} [a]({GOOD}) w"
    assert through_stream(text) == through_stream([text])


def test_a_long_word_is_not_read_again_for_each_piece():
    started = time.process_time()
    assert through_stream("<" + "a" * 32_000).endswith("a" * 32_000)
    assert time.process_time() - started < 1


async def test_neither_the_reply_nor_its_stream_carries_a_planted_image(staff, standin, handbook):
    standin.script(
        say([f"At nine: [hours]({GOOD[:9]}", f"{GOOD[9:]}) ![x]", f"({EVIL})"], gap=0.02)
    )
    stream = events(await staff.post(STREAM, json={"message": "When does the shop open?"}))
    assert stream[-1][1]["reply"] == f"At nine: [hours]({GOOD}) x"
    assert on_screen(stream).startswith(f"At nine: [hours]({GOOD})") and "evil" not in str(stream)
