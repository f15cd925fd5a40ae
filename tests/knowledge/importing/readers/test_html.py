"""Headings, lists and tables of marked-up documents."""

from io import BytesIO

import pytest
from docx import Document
from PIL import Image

from tests.knowledge.importing.files import pieces, read_file, saved

PAGE = """
<title>Help</title><link rel="canonical" href="https://a.example/help"><style>p {}</style>
<header><a href="/">Logo</a></header><nav><h2>Menu</h2></nav>
<ul class="menu"><li><a href="/shop">Shop</a></ul>
<form><h2>Delivery</h2><script>track()</script><!-- note -->
<p>It is <b>fr</b>ee
   over 500&nbsp;€.<span hidden>Old price</span><p style="display: none">Draft</p>
<ol><li><p>Read <a href="https://a.example/terms">the terms</a></li>
<li><a href="javascript:pay()">Pay</a></ol>
<details><summary>Abroad?</summary>Only Belgium.</details></form>
<footer>Legal</footer>
"""


def test_page_is_read_without_its_menus_scripts_and_hidden_parts():
    assert pieces("page.html", PAGE) == [
        (
            "Help › Delivery",
            "It is free over 500 €.\n\n1. Read [the terms](https://a.example/terms)\n2. Pay",
        ),
        ("Help › Delivery › Abroad?", "Only Belgium."),
    ]
    assert read_file("page.html", PAGE.encode()).url == "https://a.example/help"


def test_header_of_an_article_is_part_of_its_text():
    page = "<p>Banner</p><main><header><h1>Leave</h1></header>Ten days</main>"
    assert pieces("a.htm", page) == [("Leave", "Ten days")]


def test_merged_cells_are_repeated_so_that_each_row_stands_alone():
    table = "<table><tr><th>Zone<th colspan=2>Price<tr><td rowspan=2>EU<td>1<td>2<tr><td>3<td>4"
    assert pieces("a.html", table)[0][1].splitlines() == [
        "| Zone | Price | Price |",
        "| --- | --- | --- |",
        "| EU | 1 | 2 |",
        "| EU | 3 | 4 |",
    ]


def test_table_that_lays_out_a_page_keeps_its_headings():
    page = "<table><tr><td><h2>Leave</h2>Ten days<td><tr><td><h2>Pay</h2>Monthly<td>"
    assert pieces("a.html", page) == [("a › Leave", "Ten days"), ("a › Pay", "Monthly")]


def test_table_of_data_inside_one_of_layout_keeps_its_header():
    page = "<table><tr><td><table><tr><th>City<th>Limit<tr><td>Lyon<td>110</table></table>"
    assert pieces("a.html", page) == [("a", "| City | Limit |\n| --- | --- |\n| Lyon | 110 |")]


def test_deeply_nested_page_is_read():
    assert pieces("a.html", "<div>" * 3000 + "Deep") == [("a", "Deep")]


def test_word_document_keeps_its_title_headings_lists_and_tables():
    document = Document()
    document.add_heading("Guide", 0)
    document.add_heading("Expenses", 1)
    document.add_heading("Meals", 2)
    document.add_paragraph("Keep <receipts>", style="List Bullet")
    table = document.add_table(0, 2)
    for values in (("Meal", "Limit"), ("Lunch", "20 €")):
        for cell, value in zip(table.add_row().cells, values, strict=True):
            cell.text = value
    assert pieces("file.docx", saved(document)) == [
        (
            "Guide › Expenses › Meals",
            "- Keep <receipts>\n\n| Meal | Limit |\n| --- | --- |\n| Lunch | 20 € |",
        )
    ]


@pytest.mark.parametrize("span", ["", "colspan=2"])
def test_title_across_a_table_is_not_taken_for_its_header(span):
    page = f"<table><tr><th {span}>Limits<tr><th>City<th>Hotel<tr><td>Lyon<td>110</table>"
    table = "| City | Hotel |\n| --- | --- |\n| Lyon | 110 |"
    assert pieces("a.html", page) == [("a", f"Limits\n\n{table}")]


def test_word_text_formatted_as_hidden_is_left_out():
    document = Document()
    paragraph = document.add_paragraph("The price is ")
    paragraph.add_run("9 € at cost, so ").font.hidden = True
    paragraph.add_run("20 €.").font.hidden = False
    Image.new("L", (1, 1)).save(picture := BytesIO(), "PNG")
    document.add_picture(picture)
    assert pieces("a.docx", saved(document)) == [("a", "The price is 20 €.")]
