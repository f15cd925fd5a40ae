"""A file that cannot be read is refused with its cause."""

import zipfile
from contextlib import suppress
from io import BytesIO

import pytest
from django.utils import translation
from hypothesis import given
from hypothesis import strategies as st

from knowledge.importing import limits
from knowledge.importing.isolation import read_safely
from knowledge.importing.limits import Refused
from knowledge.importing.reading import File
from tests.knowledge.importing.files import pdf, pieces


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("photo.bmp", b"BM", "not supported"),
        ("empty.md", b" \n", "no text"),
        ("empty.docx", b"", "no text"),
        ("photo.txt", bytes(range(256)), "not text"),
        ("cut.pdf", b"%PDF-1.7 and no more", "damaged"),
    ],
)
def test_unusable_file_is_refused_with_its_cause(name, data, cause):
    with pytest.raises(Refused, match=cause):
        read_safely(File.named(name, data))


def test_the_media_type_chooses_the_reader_whatever_the_name():
    reading = read_safely(File(b"<p>Ten <b>days</b></p>", "text/html", "leave.pdf"))
    assert [(piece.title, piece.content) for piece in reading.pieces] == [("leave.pdf", "Ten days")]


def test_file_over_the_limit_is_refused():
    with pytest.raises(Refused, match="limit is 25 MB"):
        read_safely(File.named("big.txt", b"a" * (limits.FILE_BYTES + 1)))


@pytest.mark.parametrize("name", ["bomb.docx", "bomb.xlsx"])
def test_archive_that_unpacks_past_the_limit_is_refused(name, monkeypatch):
    monkeypatch.setattr("knowledge.importing.readers.office.UNPACKED_BYTES", limits.MB)
    with zipfile.ZipFile(buffer := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(limits.MB + 1))
    with pytest.raises(Refused, match="once unpacked"):
        pieces(name, buffer.getvalue())


@pytest.mark.parametrize("name", ["locked.docx", "locked.xlsx"])
def test_office_file_with_a_password_is_refused(name):
    with pytest.raises(Refused, match="encrypted"):
        pieces(name, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504))


def test_file_with_too_many_fragments_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "FRAGMENTS", 2)
    with pytest.raises(Refused, match="more than 2 fragments"):
        read_safely(File.named("rows.jsonl", b'{"content": "a"}\n' * 3))


def test_reading_that_overruns_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "READING_SECONDS", 0.00001)
    with pytest.raises(Refused, match="too much time"):
        read_safely(File.named("slow.pdf", pdf(["Text"])))


def test_refusal_is_worded_in_the_language_of_whoever_reads_it():
    refusal = Refused(translation.gettext_lazy("Delete"))  # in Django's own catalogue
    with translation.override("fr"):
        assert str(refusal) == "Supprimer"


SCRAPS = [
    *'\n\r\t,;"|{}:\0é?',
    "question",
    "answer",
    "<table>",
    "<tr>",
    "<td>",
    "<h1>",
    "<li>",
    "# ",
]


@given(st.sampled_from(["a.md", "a.csv", "a.html", "a.jsonl"]), st.lists(st.sampled_from(SCRAPS)))
def test_any_text_is_read_or_refused_and_never_breaks_its_reader(name, scraps):
    with suppress(Refused):
        assert all(text.strip() and "\0" not in text for _, text in pieces(name, "".join(scraps)))
