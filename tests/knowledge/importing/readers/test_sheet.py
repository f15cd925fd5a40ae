"""Spreadsheets: tables, FAQs and the formats of cells."""

import csv
import re
from datetime import date, time
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.drawing.image import Image

from knowledge.importing.blocks import Unread
from knowledge.importing.limits import Refused
from tests.knowledge.importing.files import pieces, read_file, saved, workbook
from tests.knowledge.importing.readers.samples import picture, sample

FAQ = [("Où, et quand ?", "Chez M. Lefèvre; à 9 h, le lundi."), ("Combien ?", '1,5 "jour"\nou 2')]
HEADER = ("question", "answer")
LAYOUTS = {
    "clean": [HEADER, *FAQ],
    "title and blank rows": [["FAQ, 2026"], [], ("Question", "RÉPONSE "), FAQ[0], ["", ""], FAQ[1]],
    "columns swapped": [row[::-1] for row in (HEADER, *FAQ)],
    "empty first column": [("", *row) for row in (HEADER, *FAQ)],
    "header repeated": [HEADER, FAQ[0], HEADER, FAQ[1]],
    "no header": FAQ,
    "unknown header": [("Frage", "Antwort"), *FAQ],
}


def as_csv(rows, separator=","):
    csv.writer(buffer := StringIO(), delimiter=separator).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_faq_gives_the_same_entries_however_it_is_laid_out_and_saved(layout):
    rows = LAYOUTS[layout]
    assert pieces("faq.xlsx", saved(workbook(Sheet=rows))) == FAQ
    for separator, encoding in ((",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")):
        assert pieces("faq.csv", as_csv(rows, separator).encode(encoding)) == FAQ


@pytest.mark.parametrize(
    "header",
    ["Асуулт;Хариулт", "السؤال;الإجابة", "问题;答案", "Вопрос;Ответ", "Pregunta;Respuesta", "Q;A"],
)
def test_header_is_known_in_each_language(header):
    assert pieces("faq.csv", f"sep=;\n{header}\nLeave;Ten days") == [("Leave", "Ten days")]


@given(
    st.lists(st.tuples(*[st.text('é,;|" ', max_size=6).map("x{}y".format)] * 2), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_punctuation_in_cells_never_passes_for_the_separator(rows, separator):
    expected = [(" ".join(question.split()), answer) for question, answer in rows]
    assert pieces("faq.csv", as_csv([HEADER, *rows], separator)) == expected


def test_other_columns_are_a_note_on_the_answer_and_a_row_without_one_is_reported():
    text = "Question ID,Question,Answer,Link\n7,Leave,Ten days,https://a.example\n8,Pay,,\n"
    reading = read_file("faq.csv", text.encode())
    assert [(piece.title, piece.content, piece.url, piece.note) for piece in reading.pieces] == [
        ("Leave", "Ten days", "https://a.example", False),
        ("Leave", "Question ID: 7", "https://a.example", True),
    ]
    assert reading.omitted == ["3"]


@pytest.mark.parametrize("row", ["Leave,1,5 days", 'Leave,"Ten days\nPay,Monthly'])
def test_ambiguous_row_is_refused_by_line(row):
    with pytest.raises(Refused, match="Line 3 "):
        pieces("faq.csv", f"question,answer\nOpen,Yes\n{row}\n")


def test_other_table_keeps_its_header_and_the_title_above_it():
    assert pieces("limits.csv", "For 2026\n\nCity;Limit\nLyon;110,50\nParis;160,00") == [
        (
            "limits › For 2026",
            "| City | Limit |\n| --- | --- |\n| Lyon | 110,50 |\n| Paris | 160,00 |",
        )
    ]


@pytest.mark.parametrize("first", [("Hours", "9 to 5"), ("Parking", "Free."), ("停车", "免费。")])
def test_faq_without_a_header_keeps_a_first_row_that_asks_nothing(first):
    assert pieces("faq.csv", as_csv([first, *FAQ])) == [first, *FAQ]


def test_a_sentence_is_not_the_header_of_the_rows_below_it():
    rows = [("Parking", "The car park is free."), ("Canteen", "It opens at noon.")]
    assert pieces("faq.csv", as_csv(rows)) == rows


@pytest.mark.parametrize(
    ("title", "corner"),
    [((), ""), (("Limits", "2026"), ""), (("Limits", "2026"), "City"), (("A", "", "B"), "City")],
)
def test_table_finds_its_header_under_a_title_of_several_cells(title, corner):
    rows = [title, (), (corner, "Hotel", "Meal"), (), ("Lyon", "110", "25")]
    table = f"| {corner} | Hotel | Meal |\n| --- | --- | --- |\n| Lyon | 110 | 25 |"
    for name, data in [("a.csv", as_csv(rows)), ("a.xlsx", saved(workbook(Sheet=rows)))]:
        assert [content for _, content in pieces(name, data)] == [table]


def test_hidden_rows_and_columns_are_left_out_and_reported():
    book = workbook(Sheet=[(*HEADER, "Note", "Cost"), (*FAQ[0], "Secret", 9), FAQ[1]])
    book.active.row_dimensions[3].hidden = True
    book.active.column_dimensions.group("C", "F", hidden=True)
    assert pieces("a.xlsx", saved(book)) == [FAQ[0]]
    assert read_file("a.xlsx", saved(book)).omitted == ["C", "D", "3"]


def test_workbook_gives_its_visible_sheets():
    book = workbook(Faq=[HEADER, FAQ[0]], Desks=[("Name", "Floor"), ("IT", 2)], Pay=[("a", "b")])
    book["Pay"].sheet_state = "hidden"
    assert pieces("a.xlsx", saved(book)) == [
        FAQ[0],
        ("a › Desks", "| Name | Floor |\n| --- | --- |\n| IT | 2 |"),
    ]


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (0.07, "0%", "7%"),
        (25, '#,##0.00\\ "€";[Red]0', "25.00 €"),
        (25, "[$$-409]#,##0", "$25"),
        (1000, "00000", "01000"),
        (0, "General", "0"),
        (123456789, r"0#\ ##\ ##\ ##\ ##", "01 23 45 67 89"),
        (time(9, 30), "h:mm", "09:30"),
        (date(2027, 3, 1), "mmm-yy", "March 2027"),
        (date(2027, 3, 1), "d-mmm", "1 March"),
        (0.1 + 0.2, "General", "0.3"),
        (date(2026, 2, 1), "dd/mm/yyyy", "2026-02-01"),
    ],
)
def test_cell_keeps_the_meaning_that_its_format_gives_it(value, style, shown):
    book = workbook(Sheet=[HEADER, ("Rate", value)])
    book.active["B2"].number_format = style
    assert pieces("a.xlsx", saved(book)) == [("Rate", shown)]


@pytest.mark.parametrize("name", ["rates.xlsx", "rates.xls", "rates.ods"])
def test_workbook_reads_as_it_is_shown_in_any_format(name):
    reading = read_file(name, sample(name))
    assert {(piece.content, piece.url) for piece in reading.pieces} == {
        ("Use the form.", "https://example.com/form"),
        (
            "| Country | City | Cap |\n| --- | --- | --- |\n| France | Paris | 250 k€ |\n"
            "| France | Lyon | 37:30 |\n| Spain | Bilbao | March 2027 |",
            "",
        ),
    }
    assert reading.omitted == ["C", "4", "5", "Pay"]


def test_formula_with_no_saved_value_is_reported():
    reading = read_file("a.xlsm", saved(workbook(Sheet=[("Net", "Gross"), (100, "=A2*1.2")])))
    assert reading.unread == [Unread("formula", "B2")]


def headers(rows):
    """The header of each table, which must not depend on the format."""
    found = [
        re.findall(r"\| (.*) \|\n\| ---", "\n".join(text for _, text in pieces(name, data)))
        for name, data in [("a.csv", as_csv(rows)), ("a.xlsx", saved(workbook(Sheet=rows)))]
    ]
    assert found[0] == found[1]
    return found[0]


@pytest.mark.parametrize(
    ("rest", "more"),
    [
        ([(), ("Mileage",), ("Vehicle", "Cents"), ("Car", "31")], ["Vehicle | Cents"]),
        ([(), ("Grade", "2026", "2027"), ("A", "1", "2")], ["Grade | 2026 | 2027"]),
        ([(), (), ("Desk", "Owner"), ("IT", "Anne")], ["Desk | Owner"]),
        ([(), ("Spain",), ("Madrid", "130"), ("Bilbao", "120")], []),
    ],
)
def test_each_table_of_a_sheet_keeps_its_own_header(rest, more):
    assert headers([("City", "Cap"), ("Lyon", "110"), *rest]) == ["City | Cap", *more]


def test_header_of_two_tiers_is_joined_under_a_merged_title():
    rows = [["Caps"], ("City", "Hotel"), (None, "Low", "High"), ("Lyon", 1, 2), ("Nice", 3, 4)]
    book = workbook(Sheet=rows)
    for area in ("A1:C1", "A2:A3", "B2:C2"):
        book.active.merge_cells(area)
    [(title, text)] = pieces("a.xlsx", saved(book))
    assert (title, text.split("\n")[0]) == ("a › Caps", "| City | Hotel Low | Hotel High |")


def test_blank_row_in_a_faq_does_not_publish_its_other_columns():
    rows = [(*HEADER, "Owner"), (*FAQ[0], "Anne"), (), ("Parking", "Free", "Marc"), ("Fee", "2")]
    reading = read_file("a.csv", as_csv(rows))
    assert [piece.note for piece in reading.pieces if "Marc" in piece.content] == [True]


@pytest.mark.parametrize("separator", ",\t")
def test_quotes_that_open_a_typed_cell_are_text(separator):
    text = 'Question,Answer\nFlex?,"Flex" days are off.\n'.replace(",", separator)
    assert pieces("a.tsv", text) == [("Flex?", '"Flex" days are off.')]


def test_commas_in_a_single_column_are_punctuation():
    [(_, text)] = pieces("a.csv", "Rules\nNo smoking\nDogs are welcome, on a lead\n")
    assert text.endswith("| Dogs are welcome, on a lead |")


@pytest.mark.parametrize(
    ("rows", "headers"),
    [
        ("City,Cap,,Car,Cents|Paris,1,,Van,3|Lyon,2,,Bus,4|Nice,5", ["City | Cap", "Car | Cents"]),
        (
            "Name,Town,|Ann,Lyon||Day,Month,Area|Easter,May,All",
            ["Name | Town", "Day | Month | Area"],
        ),
    ],
)
def test_tables_beside_or_under_one_another_keep_their_own_headers(rows, headers):
    ((_, text),) = pieces("a.csv", rows.replace("|", "\n"))
    assert re.findall(r"\| (.*) \|\n\| ---", text) == headers


@pytest.mark.parametrize(
    ("rows", "headers"),
    [
        ("Name,Age,,Town,Cap|Ann,1,,Lyon,3|Bob,2,,Nice,4", ["Name | Age", "Town | Cap"]),
        ("Name,Job,,Town,Bus|Ann,IT,,Lyon,A|Bob,HR,,Nice,B", ["Name | Job |  | Town | Bus"]),
    ],
)
def test_untitled_tables_of_one_length_are_kept_apart_and_the_doubt_is_named(rows, headers):
    reading = read_file("a.csv", rows.replace("|", "\n"))
    assert re.findall(r"\| (.*) \|\n\| ---", reading.pieces[0].content) == headers
    assert reading.unread == [Unread("tables", "Town")]


@pytest.mark.parametrize("name", ["faint.xlsx", "faint.xls", "faint.ods"])
def test_faint_cells_are_left_out_and_a_striking_condition_waits_for_an_editor(name):
    reading = read_file(name, sample(name))
    assert reading.pieces[0].content == "| City | Cap |\n| --- | --- |\n| Lyon | 110 |"
    assert reading.omitted == ["3", "4"] and reading.unvetted
    assert {each.kind for each in reading.unread} == {"condition", "picture"}


def test_cell_under_a_picture_waits_for_an_editor():
    book = workbook(Sheet=[("City", "Cap"), ("Lyon", 110)])
    book.active.add_image(Image(picture()), "B2")
    assert Unread("cover", "B2") in read_file("a.xlsx", saved(book)).unread
