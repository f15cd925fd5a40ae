"""Splitting a document into fragments."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.importing import splitting
from knowledge.importing.blocks import Heading, Note, Prose, Record, Table
from knowledge.importing.readers.markdown import split_markdown
from knowledge.importing.splitting import SIZE, SMALL, TITLE_SIZE, cut


def split(text):
    return [(piece.title, piece.content) for piece in split_markdown(text, "Guide")]


def test_each_piece_carries_its_heading_path():
    assert split("# Guide\nHello\n## Leave\n### **RTT**\nTen days\n\nPay\n---\nMonthly") == [
        ("Guide", "Hello"),
        ("Guide › Leave › RTT", "Ten days"),
        ("Guide › Pay", "Monthly"),
    ]


def test_heading_with_nothing_under_it_is_not_lost():
    assert split("## Closed on Sundays\n## Pay\nMonthly")[0][1] == "Closed on Sundays"


def test_comment_in_code_is_not_a_heading():
    code = "```sh\n# restart\nmake run\n```"
    assert split(code) == [("Guide", code)]


def test_html_comments_are_left_out():
    assert split("Open daily.\n\n<!-- ask legal first -->\n") == [("Guide", "Open daily.")]


def test_wrapped_prose_is_cut_between_sentences():
    parts = split("This sentence, e.g. here, is wrapped\nin the middle of its line. " * 100)
    assert len(parts) > 3
    assert all(text.startswith("This") and text.endswith("line.") for _, text in parts)


def test_chinese_is_cut_between_sentences():
    parts = split("员工每年有二十五天带薪休假，需要提前申请。" * 200)
    assert len(parts) > 3
    assert all(text.endswith("。") for _, text in parts)


def test_every_part_of_a_long_table_has_the_header():
    header = "| City | Limit |\n| --- | --- |\n"
    rows = [f"| Town {n} | {n} € |" for n in range(300)]
    parts = [text for _, text in split(header + "\n".join(rows))]
    assert len(parts) > 3
    assert all(text.startswith(header) for text in parts)
    assert [row for text in parts for row in text.splitlines()[2:]] == rows


def test_row_too_long_for_one_piece_keeps_its_subject_and_column_name():
    parts = split(f"| City | Rules |\n|-|-|\n| Lyon | {'Take the tram. ' * 200} |")
    assert len(parts) > 2
    assert all(text.startswith("City: Lyon\nRules: Take") for _, text in parts)


def test_table_whose_first_row_is_long_text_loses_none_of_it():
    parts = split(f"| Scope | {'Take the tram. ' * 200} |\n|-|-|\n| Limit | 20 € |")
    assert sum(text.count("tram") for _, text in parts) == 200


@given(st.text(" \n.。aB", max_size=300), st.integers(8, 60))
def test_cutting_loses_nothing_and_respects_the_size(text, size):
    runs = list(cut(text, size))
    assert all(0 < len(run) <= size for run in runs)
    assert "".join("".join(runs).split()) == "".join(text.split())


MARKS = [
    "# ",
    "## ",
    "\n",
    "\n\n",
    " | ",
    "\n|-|-|\n",
    "```",
    "- ",
    "\n===\n",
    ". ",
    "\0",
    "\ud800",
]


@given(
    st.lists(st.tuples(st.sampled_from(MARKS), st.sampled_from([0, 1, 1, 60, 400])), max_size=25)
)
def test_any_markdown_keeps_all_its_words_in_storable_pieces(parts):
    text = "".join(
        mark + "".join(f"w{index}x{n} " for n in range(count))
        for index, (mark, count) in enumerate(parts)
    )
    found = split(text)
    assert all(len(title) <= TITLE_SIZE and 0 < len(body) <= SIZE for title, body in found)
    kept = " ".join(f"{title} {body}" for title, body in found)
    assert b"\0" not in kept.encode()
    assert set(re.findall(r"w\d+x\d+", kept)) >= set(re.findall(r"w\d+x\d+", text))


def test_every_part_of_a_table_has_its_title_and_page():
    rows = [[f"Town {n}", "20 €"] for n in range(200)] + [["Lyon", "Take the tram. " * 200]]
    parts = list(splitting.split([Table(["City", "Limit"], rows, 4, "Hotels")], "Guide"))
    assert len(parts) > 3
    assert all(part.content.startswith("Hotels\n\n") and part.page == 4 for part in parts)


def test_last_words_of_a_section_do_not_stand_alone():
    blocks = [Prose("Book a room. " * 92), Prose("Ask Finance first.")]
    parts = [piece.content for piece in splitting.split(blocks, "Guide")]
    assert parts[-1].endswith("room.\n\nAsk Finance first.")
    assert min(map(len, parts)) >= SMALL - 1


def test_only_a_sentence_that_runs_over_joins_two_pages():
    blocks = [Prose("Leave is booked in the", 1), Prose("portal.", 2), Prose("Pay is monthly.", 3)]
    assert [(piece.content, piece.page) for piece in splitting.split(blocks, "Guide")] == [
        ("Leave is booked in the portal.", 1),
        ("Pay is monthly.", 3),
    ]


KINDS = {
    "heading": lambda text, page: Heading(text[:20], 1, page),
    "prose": Prose,
    "note": Note,
    "faq": lambda text, page: Record("Question", text),
    "table": lambda text, page: Table(["A", "B"], [["1", text]], page, "Fees " * 39),
}


@given(
    st.lists(
        st.tuples(st.sampled_from(list(KINDS)), st.sampled_from([1, 9, 100, 230]), st.booleans()),
        max_size=8,
    )
)
def test_joining_loses_nothing_and_crosses_no_heading_answer_or_note(parts):
    blocks, page, section, written = [], 1, 0, []
    for index, (kind, count, turn) in enumerate(parts):
        page, section = page + turn, section + (kind == "heading")
        group = f"faq{index}" if kind == "faq" else f"{'note' if kind == 'note' else 's'}{section}"
        words = [f"{group}x{index}x{n}" for n in range(1 if kind == "heading" else count)]
        blocks.append(KINDS[kind](" ".join(words), page))
        written += words if kind != "heading" else []
    found = list(splitting.split(blocks, "Guide"))
    for piece in found:
        [group] = set(re.findall(r"(\w+)x\d+x", piece.content)) or {"s"}
        assert piece.note == group.startswith("note")
        assert len(piece.content) <= SIZE or piece.title == "Question"
    assert set(written) <= {word for piece in found for word in piece.content.split()}


LONG = [f"{word} {'word ' * 35}" for word in ("first", "second", "third")]
ALMOST_EMPTY = {
    "headings too long for one title": [
        *(Heading(text, level) for level, text in enumerate(LONG, 1)),
        Prose("Text."),
    ],
    "a heading over nothing printable": [Heading("first", 1), Prose("\xad")],
    "a heading over an unprintable one": [Heading("first", 1), Heading("\xad", 2)],
    "a wide form that is not filled in": [Table(LONG * 2, [[""] * 6])],
    "an empty column beside long cells": [Table(["first", "Rule"], [["", "Take it. " * 99]])],
}


@pytest.mark.parametrize("case", ALMOST_EMPTY)
def test_a_heading_or_a_column_with_nothing_under_it_keeps_its_words(case):
    pieces = splitting.split(ALMOST_EMPTY[case], "Guide")
    assert any("first" in piece.title + piece.content for piece in pieces)
