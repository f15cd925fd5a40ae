"""Scanned pages, transcribed by the model when an admin asks."""

from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from PIL import Image

from assistant.models import Usage
from knowledge import tasks
from knowledge.models import Document, Fragment, Upload
from tests.knowledge.importing.files import SCAN, pdf
from tests.standin import say

DOCUMENTS = "/admin/knowledge/document/"
TYPED = "The showroom is open from Monday to Friday, and visits are free of charge."
MIXED = pdf([TYPED], [SCAN], [SCAN])


@pytest.fixture
def work(keywords, standin, monkeypatch):
    """Runs the jobs that were queued, which a worker left by another test must not race."""
    queue = []
    for task in (tasks.transcribe, tasks.import_uploads):
        monkeypatch.setattr(task, "defer", lambda task=task, **args: queue.append((task, args)))

    def work(*replies):
        standin.script(*replies)
        while queue:
            task, args = queue.pop(0)
            task(**args)
        return list(Fragment.objects.order_by("position").values_list("page", "transcribed"))

    return work


@pytest.fixture
def run(tmp_path):
    def run(data, *options):
        (tmp_path / "guide.pdf").write_bytes(data)
        call_command("knowledge_import", tmp_path, *options, stdout=(said := StringIO()))
        return said.getvalue()

    return run


def press(client):
    pk = Document.objects.get().pk
    client.post(DOCUMENTS, {"action": "transcribe", "_selected_action": pk})
    return lambda: client.get(f"{DOCUMENTS}{pk}/change/").text


def test_pages_are_sent_once_on_request_and_last_as_long_as_the_file(
    work, run, standin, admin_client, admin_user, monkeypatch
):
    monkeypatch.setattr(tasks, "_TURN_SECONDS", 0)
    assert "Not read: scanned page (page 2, page 3)." in run(MIXED, "--audience=public")
    assert work() == [(1, False)] and not standin.requests
    press(admin_client)
    page = press(admin_client)
    assert "under way" in page()
    whole = [(1, False), (2, True), (3, True)]
    assert work(say("# Alarm\nThe code is marmalade."), say("Lunch is at noon.")) == whole
    assert len(standin.requests) == 2 and "image/jpeg" in str(standin.requests[0])
    assert Usage.objects.get(feature="scan").account == f"user:{admin_user.pk}"
    assert "Transcribed by a model" in page() and "Not read" not in page()

    Fragment.objects.filter(page=2).update(audience="staff")
    Fragment.objects.all().delete()
    assert "Not read" not in run(MIXED) and work() == whole
    assert Fragment.objects.get(audience="staff").page == 2

    run(pdf([TYPED], [SCAN]), "--transcribe=admin")
    assert work(say("The code is marmalade!")) == whole[:2]
    assert Fragment.objects.get(audience="staff").page == 2


def test_the_cap_stops_it_and_what_was_read_is_kept(work, run, settings, admin_client):
    settings.PARLOIR_DAILY_TOKENS_USER = 1
    run(MIXED)
    page = press(admin_client)
    assert work(say("Lunch is at noon.")) == [(1, False), (2, True)]
    assert "usage limit" in page() and "scanned page (page 3)" in page()
    settings.PARLOIR_DAILY_TOKENS_USER = 10**6
    press(admin_client)
    work(say("Half of a", finish="MAX_TOKENS"))
    assert "usage limit" not in page() and "scanned page (page 3)" in page()


def test_a_file_of_scans_is_taken_only_to_be_transcribed(work, admin_client):
    for fields in ({}, {"transcribe": "on"}):
        file = SimpleUploadedFile("scan.pdf", pdf([SCAN]))
        admin_client.post(f"{DOCUMENTS}upload/", {"uploads": file} | fields)
    assert work(say("Lunch is at noon.")) == [(1, True)]
    assert "looks scanned" in Upload.objects.get(status="refused").detail


def test_a_picture_is_read_on_request_and_a_blank_one_is_paid_for_once(
    work, run, tmp_path, standin, admin_client
):
    Image.new("RGBA", (400, 300)).save(tmp_path / "notice.png")
    Image.new("RGB", (32, 32)).save(tmp_path / "icon.jpg")
    assert "3 skipped" in run(b"")
    for replies in ([say("[blank]")], []):
        assert "2 skipped" in run(b"", "--transcribe=admin")
        assert work(*replies) == [] and len(standin.requests) == 1
    press(admin_client)
    assert work(say("Lunch is at noon.")) == [(1, True)]


def test_the_choice_is_absent_with_no_model(work, run, settings, admin_client):
    settings.PARLOIR_MODE = "search"
    run(MIXED)
    pages = [admin_client.get(f"{DOCUMENTS}{path}").text for path in ("", "upload/")]
    assert "Transcribe" not in "".join([*pages, press(admin_client)()])
    assert work() == [(1, False)]
    with pytest.raises(CommandError, match="sees images"):
        run(MIXED, "--transcribe=admin")
