"""A sheet of employees reads the same however it was saved."""

import csv
import io

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.contrib.hr.onboarding import people, sheet
from tests.knowledge.importing.files import saved, workbook


def read(data):
    data = data.encode() if isinstance(data, str) else data
    return people.people_in(sheet.read(sheet.load(io.BytesIO(data))))


@pytest.mark.parametrize(
    "data",
    [
        "id,name,conges_payes\nE5,Hugo Lefèvre,25",
        "Matricule;Prénom;Nom;Congés payés\r\ne5;Hugo;Lefèvre;25,00\r\n".encode("cp1252"),
        "\ufeffsep=;\nStaff, 2030;;\n;;\n ID ;Full Name;CP;Notes;\nE5; Hugo  Lefèvre ;25.0;\n;;\n",
        "NAME\tEmployee ID\tPaid leave\rHugo Lefe\u0300vre\tE5\t25\r".encode("utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    [person] = read(data)
    assert (person.id, person.name, person.days) == ("E5", "Hugo Lefèvre", {"conges_payes": 25})


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        ("", "columns “id” and “name”"),
        (b"PK\x03\x04\xff\xfe\x00\x80" * 9, "damaged"),
        ("id,name\n", "lists no employee"),
        ("id,name,nom\n1,A,B", "Line 1: Two columns give “name”"),
        ("id,name\n1,Roy, Anne", "Line 2: The cells do not line up"),
        ('id,name\n1,"Anne\n2,Marc\n', "Line 2 has a misplaced or unclosed quote"),
        ("id,name\na1,A\n\nA1,B", "Line 4: “A1” is also on line 2"),
        ("id,name,email\n1,A,a@b.fr\n2,B,A@B.fr", "Line 3: “A@B.fr” is also on line 2"),
        ("id,name,email\n1,A,nope", "Line 2: email “nope”"),
        ("id,name,rtt\n1,A,-2", "rtt “-2”: Write a number of days"),
        ('id,name,rtt\n1,A,"1,000"', "rtt “1,000”"),
        ("id,name,active\n1,A,maybe", "active “maybe”"),
        pytest.param("x" * 3_000_000, "larger than 2 MB", id="large"),
    ],
)
def test_a_fault_is_named(data, fault):
    with pytest.raises(ValidationError, match=fault):
        read(data)


@settings(max_examples=50)
@given(
    st.lists(st.text("aé中Өم,;|\"'=<", min_size=1, max_size=8), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
)
def test_any_name_survives_any_separator(names, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "name"), *enumerate(names)])
    assert [person.name for person in read(file.getvalue())] == names


def test_a_workbook_gives_its_cells_as_they_are_shown():
    book = workbook(Staff=[["Staff"], [], ("id", "name", "rtt"), (7, "Anne", 12.5), (8, "Marc")])
    book.active["A4"].number_format = "000"
    assert [(p.line, p.id, p.days) for p in read(saved(book))] == [
        (4, "007", {"rtt": 12.5}),
        (5, "8", {}),
    ]


def test_a_filtered_row_is_not_taken_for_a_leaver_nor_a_formula_for_an_empty_cell():
    book = workbook(Staff=[("id", "name", "service"), (7, "Anne"), (8, "Marc", "=B2")])
    book.active.row_dimensions[2].hidden = True
    with pytest.raises(ValidationError, match="not calculated: 2, C3"):
        read(saved(book))
