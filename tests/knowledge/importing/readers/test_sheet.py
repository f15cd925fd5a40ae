import csv
from datetime import date
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.importing.limits import Refused
from tests.knowledge.importing.files import pieces, read_file, saved, workbook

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
    st.lists(st.tuples(*[st.from_regex(r'x[é,;|" ]{0,6}y', fullmatch=True)] * 2), min_size=1),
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
        (25, '#,##0.00\\ "€";[Red]0', "25 €"),
        (25, "[$$-409]#,##0", "25 $"),
        (1000, "00000", "01000"),
        (0, "General", "0"),
        (0.1 + 0.2, "General", "0.3"),
        (date(2026, 2, 1), "dd/mm/yyyy", "2026-02-01"),
    ],
)
def test_cell_keeps_the_meaning_that_its_format_gives_it(value, style, shown):
    book = workbook(Sheet=[HEADER, ("Rate", value)])
    book.active["B2"].number_format = style
    assert pieces("a.xlsx", saved(book)) == [("Rate", shown)]
