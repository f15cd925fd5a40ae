"""Uploading files in admin."""

import pytest
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse_lazy
from playwright.sync_api import expect

from knowledge.importing import limits
from knowledge.models import Document, Fragment, Upload
from knowledge.tasks import import_uploads
from tests.knowledge.importing.files import pdf

URL = reverse_lazy("admin:knowledge_upload")


@pytest.fixture
def editor(keywords, client, monkeypatch):
    # Tests run the jobs themselves, which a worker left by another test must not race.
    monkeypatch.setattr(import_uploads, "defer", lambda ids: None)
    user = User.objects.create_user("editor", is_staff=True)
    allow(user, "add", "change")
    client.force_login(user)
    return user


def allow(user, *verbs):
    names = [f"{verb}_document" for verb in verbs]
    user.user_permissions.set(Permission.objects.filter(codename__in=names))


def send(client, *files, **fields):
    uploads = [SimpleUploadedFile(name, text.encode()) for name, text in files]
    return client.post(URL, {"uploads": uploads, **fields})


def work():
    import_uploads(sorted(Upload.objects.values_list("pk", flat=True)))
    return list(Upload.objects.order_by("pk").values_list("status", flat=True))


def texts(**filters):
    return sorted(Fragment.objects.filter(**filters).values_list("content", flat=True))


def test_files_wait_for_the_worker_and_leave_the_queue_once_read(client, editor):
    send(client, ("a.md", "Leave"), ("b.txt", "Pay"))
    assert not Document.objects.exists()
    assert client.get(URL).text.count("Waiting") == 2
    assert work() == ["added", "added"]
    assert texts(audience="staff") == ["Leave", "Pay"]
    assert not Upload.objects.exclude(data=b"")


def test_bad_files_are_refused_by_name_and_cause_while_the_others_go_in(
    client, editor, monkeypatch
):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    send(client, ("<b>.exe", "MZ"), ("empty.md", ""), ("big.md", "a" * 11), ("good.md", "Leave"))
    assert work() == ["refused", "refused", "refused", "added"]
    page = client.get(URL).text
    assert all(text in page for text in ("&lt;b&gt;.exe", "not supported", "no text", "too large"))


def test_file_that_a_stopped_worker_was_reading_is_taken_up_again(client, editor):
    send(client, ("a.md", "Leave"))
    Upload.objects.update(status="reading")
    assert work() == ["added"]


def test_request_over_the_limit_takes_nothing(client, editor, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 5)
    assert send(client, ("a.md", "Leave"), ("b.md", "Pay")).status_code == 400
    assert work() == []


def test_same_name_replaces_a_document_unless_the_folder_differs(client, editor):
    send(client, ("faq.md", "Old"))
    send(client, ("faq.md", "New"))
    send(client, ("faq.md", "Laptops"), folder="IT")
    assert work() == ["added", "replaced", "added"]
    assert texts() == ["Laptops", "New"]


def test_a_name_in_another_case_is_the_same_file_with_its_restrictions(client, editor):
    allow(editor, "add", "change", "publish")
    send(client, ("été.md", "Old"), audience="public")
    work()
    Document.objects.update(audience="staff")
    send(client, ("Été.MD", "New"), ("ÉTÉ.md", "Newer"), audience="public", share="on")
    assert work() == ["added", "replaced", "refused"]
    assert Document.objects.values_list("file_name", "shared").get() == ("Été.MD", True)
    Document.objects.all().delete()
    send(client, ("ÉTÉ.md", "Newest"), audience="public")
    work()
    assert texts(audience="staff") == ["Newest"]


def test_two_files_of_one_name_sent_together_do_not_overwrite_each_other(client, editor):
    send(client, ("faq.md", "Leave"), ("faq.md", "Laptops"))
    assert work() == ["added", "refused"]
    assert texts() == ["Leave"]


def test_edit_made_in_admin_is_overwritten_only_when_told(client, editor):
    send(client, ("faq.md", "Old"))
    work()
    Document.objects.update(edited=True)
    send(client, ("faq.md", "New"))
    send(client, ("faq.md", "New"), overwrite="on")
    assert work() == ["added", "kept", "replaced"]


def test_a_file_that_is_not_replaced_is_not_published(client, editor):
    allow(editor, "add", "change", "publish")
    send(client, ("faq.md", "Salaries"))
    work()
    Fragment.objects.update(content="Salaries, corrected")
    send(client, ("faq.md", "Hours"), audience="public")
    send(client, ("faq.md", "Salaries"), audience="public")
    assert work() == ["added", "kept", "kept"]
    assert texts(audience="public") == []
    send(client, ("faq.md", "Hours"), audience="public", overwrite="on")
    work()
    assert texts(audience="public") == ["Hours"]


def test_a_withdrawn_document_uploaded_under_another_name_is_not_published(client, editor):
    allow(editor, "add", "change", "publish")
    send(client, ("prices.md", "A visit costs forty euros, paid at the desk."), audience="public")
    work()
    Document.objects.update(audience="staff")
    send(client, ("new.md", "A visit costs forty euros, paid at the door."), audience="public")
    work()
    assert texts(audience="public") == []
    assert "as it was withdrawn" in client.get(URL).text


def test_publishing_and_replacing_what_is_public_take_the_permission(client, editor):
    assert send(client, ("faq.md", "Hours"), audience="public").status_code == 400
    allow(editor, "add", "change", "publish")
    send(client, ("faq.md", "Hours"), audience="public")
    work()
    allow(editor, "add", "change")
    send(client, ("faq.md", "Salaries"))
    send(client, ("faq.md", "Salaries"), audience="staff")
    assert work() == ["added", "refused", "refused"]
    assert texts(audience="public") == ["Hours"]


def test_permission_to_add_does_not_allow_replacing(client, editor):
    allow(editor, "add")
    send(client, ("faq.md", "Old"))
    send(client, ("faq.md", "New"))
    assert work() == ["added", "refused"]


def test_page_is_closed_to_an_admin_who_may_only_view(client, editor):
    allow(editor, "view")
    assert send(client, ("faq.md", "Hours")).status_code == 403


def test_admin_uploads_files_and_watches_each_one_finish(server, page):
    User.objects.create_superuser("boss", password="a long password")
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(f"{server.url}{URL}")
    page.fill("[name=username]", "boss")
    page.fill("[name=password]", "a long password")
    page.keyboard.press("Enter")
    files = {"guide.pdf": pdf(["Ten days"]), "locked.pdf": pdf(["Pay"], encrypt="secret")}
    page.set_input_files(
        "[type=file]",
        [{"name": name, "mimeType": "application/pdf", "buffer": files[name]} for name in files],
    )
    page.get_by_role("button", name="Upload files").click()
    expect(page.get_by_role("row", name="locked.pdf")).to_contain_text("encrypted", timeout=30_000)
    expect(page.get_by_role("row", name="guide.pdf")).to_contain_text("Added")
    expect(page.locator("#outcomes")).to_contain_text("1 indexed, 0 pending", timeout=30_000)
    assert not errors
