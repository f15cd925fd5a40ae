"""A web page's encoding, date and hidden parts."""

import pytest

from knowledge.importing.blocks import Unread
from knowledge.importing.readers import html
from tests.knowledge.importing.files import pieces, read_file


def text(markup):
    return "\n".join(content for _, content in pieces("a.html", markup))


@pytest.mark.parametrize(
    ("declared", "encoding", "words"),
    [
        ("koi8-r", "koi8-r", "Часы работы"),
        ("iso-8859-1", "cp1252", "C’est 5 €"),
        ("iso-8859-1", "utf-8", "C’est 5 €"),
        ("", "cp1251", "Отпуск составляет 25 дней"),
    ],
)
def test_page_is_read_in_its_charset(declared, encoding, words):
    meta = declared and f'<meta charset="{declared}">'
    assert text(f"{meta}<p>{words}".encode(encoding)) == words


@pytest.mark.parametrize(
    "start",
    ['<?xml version="1.0" encoding="iso-8859-2"?>', " " * 2000 + "<meta charset=latin2>"],
    ids=["xml", "late"],
)
def test_charset_may_be_declared_late_or_as_in_xml(start):
    assert text(f"{start}<p>Śro&shy;da, piątek".encode("latin2")) == "Środa, piątek"


@pytest.mark.parametrize(
    "markup",
    [
        "<h3>Abroad?</h3><div style='display:none'>Belgium</div>",
        "<button aria-controls=a>Abroad</button><p>.</p><div id=a hidden>Belgium</div>",
        "<style>.p{display:none}</style><button class=accordion>Abroad</button><p class=p>Belgium",
        "<p style='opacity:0; animation: fade 1s'>Belgium",
        "<p style='height:0'>Belgium",
        "<style>.wow{visibility:hidden}</style><p class=wow>Belgium",
        "<div class=carousel-inner><p hidden>Belgium",
        "<div hidden><main>Belgium",
        "<table bgcolor=navy><tr><td><font color=white>Belgium",
        "<div style='background:url(a.png)'><p style='color:#fff'>Belgium",
        "<div style='position:relative'><img alt=''><p style='color:#fff'>Belgium",
        "<p style='color:transparent; background-clip:text'>Belgium",
        "<style>.tab-pane{display:none}</style><div class=tab-pane>Belgium</div>",
        "<style>.p{display:none} :checked~.p{display:block}</style><input><p class=p>Belgium",
        "<style>.a.b{display:block} .a{display:none}</style><p class='a b'>Belgium",
        "<style>@media (max-width:9em){p{display:none}}</style><p>Belgium",
        "<style>body{display:none} p::oops(, p:after{display:none}</style><p>Belgium",
    ],
)
def test_what_a_visitor_can_open_is_read(markup):
    assert "Belgium" in text(markup)


@pytest.mark.parametrize(
    "markup",
    [
        "<style>/* a */ h6, main .x { color: red; DISPLAY : none !important }</style><p class=x>",
        "<style>@media screen{#x{visibility:hidden}}</style><p id=x>",
        "<p style='font-size:0px'>",
        "<p style='opacity:0'>",
        "<p style='color:white'>",
        "<style>.a{background:#036} .a p{color:rgb(0,51,102)}</style><div class=a><p>",
        "<p style='color:transparent'>",
        "<p style='position:absolute; left:-9999px'>",
        "<style>.x{height:0; overflow:hidden}</style><p class=x>",
        "<h2>Offers</h2><div hidden><b>",
        "<h2>Any offers?</h2><p class=draft hidden>",
        "<div class=faq><h3>A?</h3>B</div><div class=faq hidden><h3>C?</h3><p class=answer hidden>",
    ],
)
def test_what_no_visitor_sees_is_left_out(markup):
    assert "SECRET" not in text(f"<main><p>Open</p>{markup}SECRET")


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("<ol start=3><li>A<li value=7>B<li>C</ol>", "3. A\n7. B\n8. C"),
        ("<p>Rooms<div class=footer>Acme Ltd</div> <!-- end -->", "Rooms"),
        ("<div><p>Tea<p class=footer>2 €</div><p>Welcome", "Tea\n\n2 €\n\nWelcome"),
        ("<div><p class=footer>2 €</div><div><p class=footer>3 €</div>", "2 €\n\n3 €"),
        (
            "<table><tr><td>Tea<td>2<tr class=footer><td>All<td>5",
            "| Tea | 2 |\n| --- | --- |\n| All | 5 |",
        ),
        ("<main><div><aside>Closed in May</aside></div></main>", "Closed in May"),
        ("<article><div><header>Rates</header><p>2 €", "Rates\n\n2 €"),
        ("<main><div><p class=cookie-notice>We set two.", "We set two."),
        ("<dl><dt><span><button>Why?</button></span><dd>So.", "Why?\nSo."),
        ("<ol reversed type=a><li>A<li>B</ol>", "b. A\na. B"),
        ("<s>18</s>22 <i style='text-decoration:line-through'>9</i>", "~~18~~ 22 ~~9~~"),
        ("40<sup>1</sup>, 10<sup>-4</sup>, 1<sup>st</sup>", "40¹, 10⁻⁴, 1st"),
        ("<p><input type=checkbox checked>A <input type=checkbox>B", "☒ A ☐ B"),
        ("<a href='mailto:hr@a.example?subject=x'>HR</a>", "[HR](mailto:hr@a.example)"),
        ("<a role=tab href=#a>Mac</a><div id=a hidden role=tabpanel>Cmd</div>", "Mac\nCmd"),
        (
            "<p id=r>40<sup><a href=#n>1</a></sup> euros<footer><p id=n>1. Net <a href=#r>↩</a>",
            "40 (Net) euros",
        ),
        (
            "<table><caption>Fees</caption><tr><th rowspan=2>Zone<th colspan=2>Price"
            "<tr><th>Net<th>Gross<tr><td>EU<td><td>2",
            "Fees\n\n| Zone | Price Net | Price Gross |\n| --- | --- | --- |\n| EU |  | 2 |",
        ),
    ],
)
def test_page_reads_as_it_is_shown(markup, shown):
    assert text(markup) == shown


def test_page_gives_its_date_and_what_was_not_read():
    content = html.read(
        b"<meta property=article:modified_time content=2026-03-04T10:00Z>"
        b"<math><mn>1</mn></math><img src=a/plan.png><img src=dot.png width=16>"
    )
    assert str(content.date) == "2026-03-04"
    assert content.blocks[-2:] == [Unread("equation"), Unread("picture", "plan.png")]


@pytest.mark.parametrize(("name", "unvetted"), [("lead", False), ("box d-none", True)])
def test_missing_style_sheet_is_named_and_holds_back_a_page_that_looks_hidden(name, unvetted):
    links = "<link rel=stylesheet href=a.css><link rel=stylesheet href=fonts.css>"
    reading = read_file("a.html", f"{links}<p class='{name}'>Text")
    assert (reading.unread, reading.unvetted) == ([Unread("style", "a.css")], unvetted)


def test_hidden_sentence_is_reported_unless_it_is_in_a_menu():
    hidden = "<p hidden>The spring offer starts in April."
    reading = read_file("a.html", f"<nav>{hidden.upper()}</nav><p>Open{hidden}")
    assert reading.omitted == ["“The spring offer starts in April.”"]
