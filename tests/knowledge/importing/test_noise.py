"""Tables of contents and menus are left out."""

import pytest

from tests.knowledge.importing.files import pieces

BODY = "## Leave\nTen days.\n## Pay\nMonthly.\n## Travel\nBy train.\n"
READ = [("a › Leave", "Ten days."), ("a › Pay", "Monthly."), ("a › Travel", "By train.")]


@pytest.mark.parametrize(
    "contents",
    [
        "1 Leave ........ 2\n2 Pay . . . . . . 3\n3 Travel ……… 10",
        "## Sommaire\nCongés 2\n\nPaie 3\n\nVoyages 3",
        "## Contents\n| Leave | 2 |\n|-|-|\n| Pay | 3 |\n| Travel | 4 |",
        "## On this page\n- [Leave](#leave)\n\n- [Pay](#pay)\n  - [Travel](#travel)",
        "[← Previous](a.md) | [Up](b.md) | [Next: Pay](c.md)",
        "Prev | Up | Next",
        "[[toc]]",
    ],
)
def test_contents_and_menus_are_left_out(contents):
    assert pieces("a.md", f"{contents}\n\n{BODY}") == READ


@pytest.mark.parametrize(
    "text",
    [
        "Reception ........ 100\nSales ........ 101\nSupport ........ 102",
        "| Fee | Euros |\n| --- | --- |\n| Leave | 2 |\n| Pay | 3 |\n| Travel | 4 |",
        "- [Lyon](lyon.md)\n- [Nice](nice.md)\n- [Paris](paris.md)",
        "Click [Next](next.md) to pay.",
        "Next, [pay](https://a.example/pay).",
    ],
)
def test_lists_of_numbers_and_links_are_kept(text):
    assert pieces("a.md", f"{text}\n\n{BODY}") == [("a", text), *READ]


@pytest.mark.parametrize(
    "menu",
    [
        "<table><tr><td><a href=a>Prev</a><td><a href=b>Next</a><tr><td>2. Pay<td>4. Rest</table>",
        "<p>Next: <a href=b rel=next>Pay</a>, Up: <a href=c>Guide</a></p>",
        "<ul><li><a href=#a>Leave</a><li><a href=#b>Pay</a><li><a href=#c>Travel</a></ul>",
        "<h2>Contents</h2><ol><li><a href=a.html>Leave</a><li><a href=b.html>Pay</a></ol>",
    ],
)
def test_page_is_read_without_its_contents_and_next_links(menu):
    page = f"{menu}<h2>Leave</h2><p>Click <a href=b>Next</a> to book.</p>"
    assert pieces("a.html", page) == [("a › Leave", "Click Next to book.")]
