"""Files stored together give the same rows as one by one, in fewer queries."""

import datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from knowledge.importing import batch
from knowledge.importing.batch import store_all
from knowledge.importing.reading import File
from knowledge.importing.storing import store
from knowledge.models import Document, Fragment, Original, Source, Trace
from tests.knowledge.importing.files import SCAN, pdf

FILES = {
    "a.md": b"---\nurl: https://example.com/a\n---\n# A\n## Leave\nTen days.\n## Pay\nMonthly.",
    "b.csv": b"Question;Answer;Owner\nWhen?;Now.;Ada\n",
    "c.pdf": pdf(["Ten days of leave"], [SCAN]),
}


@pytest.fixture
def source(keywords):
    return Source.built_in(Source.Kind.FOLDER)


def notes(count):
    return [(f"{n}.md", File.named(f"{n}.md", b"Note %d" % n)) for n in range(count)]


def take_rows():
    varying = {"id", "document_id", "created_at", "updated_at"}
    rows = [
        {name: value for name, value in row.items() if name not in varying}
        for model in (Document, Fragment, Original, Trace)
        for row in model.objects.order_by("pk").values()
    ]
    Document.objects.all().delete()
    Trace.objects.all().delete()
    return rows


@pytest.mark.parametrize("options", [{}, {"audience": "public", "share": True}])
def test_files_stored_together_give_the_rows_and_remarks_of_files_stored_one_by_one(
    source, options
):
    files = [(k, File.named(k, data, datetime.date(2020, 1, 2))) for k, data in FILES.items()]
    remarks = [store(source, *each, **options).warning for each in files]
    rows = take_rows()
    assert [outcome.detail for outcome in store_all(source, files, **options)] == remarks
    assert take_rows() == rows


def test_new_and_unchanged_files_cost_a_few_queries_for_a_whole_lot(source):
    for status, most in ("added", 15), ("unchanged", 2):
        with CaptureQueriesContext(connection) as queries:
            outcomes = {(each.status, each.fragments) for each in store_all(source, notes(40))}
        assert outcomes == {(status, 1)} and len(queries) <= most


def test_file_that_another_import_adds_meanwhile_is_one_document(source, monkeypatch):
    monkeypatch.setattr(batch, "LOT_FILES", 2)
    outcomes = store_all(source, files := notes(4))
    next(outcomes)
    store(source, *files[2])
    Trace.objects.all().delete()
    assert [each.status for each in outcomes] == ["added", "unchanged", "added"]
