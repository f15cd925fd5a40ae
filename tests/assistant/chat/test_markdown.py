"""A reply's Markdown becomes safe HTML."""

import re
from html import unescape
from html.parser import HTMLParser
from threading import get_ident

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.chat import citations, markdown
from assistant.chat.links import filtered
from knowledge.models import Fragment
from prompts.models import Prompt
from tests.standin import say

GOOD = "https://shop.example/hours?a=1&b=é"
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
        ("Yes [1], or so [7].", "Yes [1], or so.", [1]),
        ("Press [3].", "Press [3].", []),
        ("Press [5] [1].", "Press [5] [1].", [1]),
        ("Press [5]. It opens [1].", "Press [5]. It opens [1].", [1]),
        ("Key [7] opens it [1].", "Key [7] opens it [1].", [1]),
        ("Dial [0], then [204]. Form [12] [2].", "Dial [0], then [204]. Form [12] [2].", [2]),
        ("Between [0, 1] and [1, 100].", "Between [0, 1] and [1, 100].", []),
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
    assert citations.resolve(text, {1, 2}, lambda: "The key is 5.") == (kept, set(cited))


@given(MARKDOWN)
def test_every_citation_button_has_its_source(text):
    reply, cited = citations.resolve(text, {1, 2})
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


async def test_numbers_in_brackets_reach_the_user_and_the_next_question(ask, standin, handbook):
    text = "Dial [0] for reception, then extension [204]. See form [12]."
    standin.script(say(text))
    answer = await ask("When does the shop open?")
    assert answer["reply"] == text and text in answer["html"]
    await ask("Thanks", conversation=answer["conversation"])
    assert standin.requests[1]["contents"][1]["parts"] == [{"text": text}]


async def test_quotations_keep_their_code_and_their_numbers(ask, settings):
    settings.PARLOIR_MODE = "search"
    for n in (1, 2):
        content = f"Printer setup [2] \\[1]: use `tray[{n}]`.\n```\nsplit in mid-code"
        await Fragment.objects.acreate(title="Printer", content=content)
    answer = await ask("Printer setup")
    assert [source["n"] for source in answer["sources"]] == [1, 2]
    assert [a["data-n"] for tag, a in elements(answer["html"]) if tag == "button"] == ["1", "2"]
    assert "setup [2] [1]: use <code>tray[1]</code>" in answer["html"]


def test_a_small_table_cannot_become_a_huge_one():
    table = "|a" * 400 + "|\n" + "|-" * 400 + "|\n" + "a\n" * 400
    assert len(markdown.render(table)) < 20 * len(table)


@pytest.mark.parametrize("text", ["[" * 32_000, ">" * 90 + "a\n" + "b\n" * 3900, "- " * 90 + "<a>"])
def test_text_that_is_too_deep_to_parse_is_shown_as_written(text):
    html = markdown.render(text)
    assert {tag for tag, _ in elements(html)} <= {"p", "br"}
    assert unescape(re.sub("<.*?>", "", html)).strip() == text.strip()


def test_text_that_is_too_slow_to_parse_is_shown_as_written(monkeypatch):
    monkeypatch.setattr(markdown, "CPU_SECONDS", 0)
    assert markdown.render("**a** <b>") == "<p>**a** &lt;b&gt;</p>\n"


async def test_an_answer_is_rendered_once_and_off_the_event_loop(ask_as_visitor, monkeypatch):
    threads = []
    monkeypatch.setattr(markdown, "render", lambda *_, **__: threads.append(get_ident()) or "")
    for _ in range(2):
        await ask_as_visitor("Hi")
    assert len(threads) == 1 and threads != [get_ident()]


@pytest.mark.parametrize("place", ["Menu:\n7 billing", "touche\xa07", "请按7键", None])
async def test_a_digit_that_the_model_could_have_read_is_never_dropped(ask, standin, place):
    await Fragment.objects.acreate(title="Phone", content=f"The phone menu. {place}")
    await Prompt.objects.filter(layer="scope").aupdate(text="" if place else "Billing is key 7.")
    standin.script(say(text := "See the menu [1]. For billing, press [7]."))
    assert (await ask("What is the phone menu?"))["reply"] == text


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**注意：**申请", "<strong>注意：</strong>申请"),
        ("请看**“年假”**一节", "请看<strong>“年假”</strong>一节"),
        ("**a *b* c**，注意：**d**", "<strong>a <em>b</em> c</strong>，注意：<strong>d</strong>"),
        ("`**注意：**申请`", "<code>**注意：**申请</code>"),
    ],
)
def test_chinese_needs_no_space_beside_bold_text(text, html):
    assert markdown.render(text) == f"<p>{html}</p>\n"


def test_only_a_cell_breaks_its_line_at_a_tag():
    html = markdown.render(filtered("| A |\n|-|\n| 9<br>14<BR />`<br>` |\n\nUse <br>", ()))
    assert "<td>9<br>14<br><code>&lt;br&gt;</code></td>" in html
    assert "<p>Use &lt;br&gt;</p>" in html


def test_mail_link_keeps_its_address_and_loses_its_body():
    text, urls = (
        "[HR](mailto:hr@a.example?body=secret)",
        set(markdown.urls_in("Write to hr@a.example.")),
    )
    assert markdown.render(text) == "<p>HR (hr@a.example)</p>\n"
    assert filtered(text, ()) == "HR (`hr@a.example`)"
    assert filtered(text, urls) == "[HR](mailto:hr@a.example)"
    assert '<a href="mailto:hr@a.example" ' in markdown.render(text, urls=urls)
