from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant import citations, markdown
from assistant.events import Source
from knowledge.models import Fragment
from tests.standin import say

GOOD = "https://shop.example/hours?a=1&b=é"
PASSAGES = [Source(n, f"T{n}", None, "text") for n in (1, 2)]
PIECES = [*"[]()<>!`*|-:\\\n\"' 1", "[1]", "[9]", GOOD, "https://evil.example/x", "<script>", "```"]
MARKDOWN = st.lists(st.sampled_from([*PIECES, "javascript:x", "|:-|\n", "&lt;"])).map("".join)


def elements(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attrs: found.append((tag, dict(attrs)))
    parser.feed(html)
    return found


def links(text):
    return [a["href"] for tag, a in elements(markdown.render(text, urls={GOOD})) if tag == "a"]


@pytest.mark.parametrize("text", [f"See {GOOD}.", f"[hours]({GOOD})", f"<{GOOD}>", f"({GOOD})"])
def test_a_url_from_a_source_becomes_a_link(text):
    assert links(text) == [GOOD]


@pytest.mark.parametrize(
    "text", [f"{GOOD}&secret=4471", f"[hours]({GOOD}4471)", "[a](/admin)", "<https://evil.example>"]
)
def test_any_other_url_stays_text(text):
    assert links(text) == []


@given(MARKDOWN)
def test_no_markdown_yields_a_script_an_image_a_style_or_a_strange_link(text):
    for tag, attrs in elements(markdown.render(text, urls={GOOD}, cited={1})):
        assert tag not in {"script", "img"} and attrs.get("href", GOOD) == GOOD
        assert set(attrs) <= {"href", "rel", "target", "type", "class", "data-n", "start"}


@pytest.mark.parametrize(
    ("text", "kept", "cited"),
    [
        ("Yes [2, 9, 1].", "Yes [2][1].", [1, 2]),
        ("是[2]。", "是[2]。", [2]),
        ("No [3].", "No.", []),
        ("From [2–900] days [1-2].", "From [2–900] days [1][2].", [1, 2]),
        ("是【1、2】。نعم [٢] [^1]", "是[1][2]。نعم [2] [1]", [1, 2]),
        ("Type ``` first [1].", "Type ``` first [1].", [1]),
        ("```a[0]``` then [1].", "```a[0]``` then [1].", [1]),
        ("``a[0]``\n~~~\nb[2]\n~~~\n[1]", "``a[0]``\n~~~\nb[2]\n~~~\n[1]", [1]),
        ("- ```py\n  b[0]\n  ```\n[1]", "- ```py\n  b[0]\n  ```\n[1]", [1]),
        ("`a[1]` and `b[9]` in [2024]", "`a[1]` and `b[9]` in [2024]", []),
    ],
)
def test_only_supplied_passages_are_cited(text, kept, cited):
    reply, sources = citations.resolve(text, PASSAGES)
    assert (reply, [source.n for source in sources]) == (kept, cited)


@given(MARKDOWN)
def test_every_citation_button_has_its_source(text):
    reply, sources = citations.resolve(text, PASSAGES)
    cited = {source.n for source in sources}
    buttons = [a for tag, a in elements(markdown.render(reply, cited=cited)) if tag == "button"]
    assert {int(button["data-n"]) for button in buttons} <= cited <= {1, 2}


async def test_an_answer_links_its_sources_url_and_no_other(ask, standin, handbook):
    standin.script(say("[Here](https://shop.example/hours) ![x](https://evil.example/?c=1) [1]"))
    html = (await ask("When does the shop open?"))["html"]
    assert [(tag, a.get("href")) for tag, a in elements(html)] == [
        ("p", None),
        ("a", "https://shop.example/hours"),
        ("button", None),
    ]


async def test_an_answer_that_is_only_an_invented_citation_is_not_blank(ask, standin):
    standin.script(say("[7]"))
    assert (await ask("Hi"))["reply"] == "I have nothing to add."


async def test_quotations_keep_their_code_and_their_numbers(ask, settings):
    settings.PARLOIR_MODE = "search"
    for n in (1, 2):
        content = f"Printer setup [2] \\[1]: use `tray[{n}]`.\n```\nsplit in mid-code"
        Fragment.objects.create(title="Printer", content=content)
    answer = await ask("Printer setup")
    assert [source["n"] for source in answer["sources"]] == [1, 2]
    assert [a["data-n"] for tag, a in elements(answer["html"]) if tag == "button"] == ["1", "2"]
    assert "setup [2] [1]: use <code>tray[1]</code>" in answer["html"]


def test_a_small_table_cannot_become_a_huge_one():
    table = "|a" * 400 + "|\n" + "|-" * 400 + "|\n" + "a\n" * 400
    assert len(markdown.render(table)) < 20 * len(table)
