"""Sources saved in admin or on the command line, and their runs."""

from datetime import timedelta
from io import StringIO
from pathlib import Path

import pytest
from django.contrib.auth.models import Group, Permission
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from knowledge import tasks
from knowledge.models import DEFAULT_COLLECTION, Collection, Document, Fragment, Run, Source
from knowledge.sources import runs
from knowledge.sources.site import crawling
from knowledge.sources.syncing import Orders

ADMIN = "/admin/knowledge/source/"
LEAVE = "# Leave\nEveryone has twenty-five days of paid leave in each calendar year."
PAY = "# Pay\nSalaries are paid on the last working day of every month."
FORM = {"audience": "staff", "collection": DEFAULT_COLLECTION, "schedule": "daily"}

pytestmark = pytest.mark.usefixtures("manager")


def save(client, address, source=None, **fields):
    """The form's errors, or else nothing, once the run has been done."""
    url = f"{ADMIN}{source.pk}/change/" if source else f"{ADMIN}add/"
    response = client.post(url, FORM | {"address": address, **fields})
    if response.status_code == 200:
        return str(response.context["errors"])
    assert response.status_code == 302
    work()
    return ""


def work():
    for pk in Run.objects.filter(ended_at=None).values_list("source", flat=True):
        tasks.sync(pk)


def command(*args):
    call_command(*map(str, args), stdout=(out := StringIO()), stderr=out)
    return out.getvalue()


def only():
    return Source.saved().get()


def audiences():
    return dict(Document.objects.values_list("title", "audience"))


def without_publishing(user):
    user.groups.clear()
    editors = Permission.objects.filter(group__name="Editors")
    user.user_permissions.set(editors.exclude(codename="publish_document"))


def test_folder_is_followed_and_its_page_says_what_became_of_each_file(client, drive):
    for name, text in {"leave.md": LEAVE, "pay.md": PAY, "a.zip": "x", "<b>.pdf": "x"}.items():
        (drive / name).write_text(text)
    assert not save(client, drive, base_url="https://files.example.org/hr")
    assert Document.objects.get(title="Pay").url == "https://files.example.org/hr/pay.md"
    (drive / "pay.md").unlink()
    (drive / "leave.md").write_text(LEAVE + " Ask first.")
    for _click in range(2):
        client.post(f"{ADMIN}{only().pk}/sync/")
    assert "data-busy" in client.get(f"{ADMIN}{only().pk}/runs/").text
    work()
    counts = list(Run.objects.order_by("pk").values_list("counts", flat=True))
    assert counts[1:] == [{"replaced": 1, "removed": 1, "skipped": 1, "refused": 1}]
    response = client.get(f"{ADMIN}{only().pk}/change/")
    assert client.get(response.context["documents_url"]).context["cl"].result_count == 1
    page = response.text
    assert "Not a supported type" in page and "&lt;b&gt;.pdf" in page and "data-busy" not in page


def test_earlier_imports_keep_their_document_and_audience_under_a_public_source(client, drive):
    (drive / "pay.md").write_text(PAY)
    command("knowledge_import", drive)
    earlier = Document.objects.get()
    (drive / "leave.md").write_text(LEAVE)
    save(client, drive, audience="public")
    assert audiences() == {"Pay": "staff", "Leave": "public"}
    assert Document.objects.get(title="Pay") == earlier
    (drive / "pay.md").unlink()
    (drive / "wages.md").write_text(PAY + " By transfer.")
    command("knowledge_sync")
    assert audiences() == {"Pay": "staff", "Leave": "public"}


def test_moved_file_keeps_its_document_and_what_was_hidden_in_it(client, drive):
    (drive / "pay.md").write_text(f"{PAY}\n## Bonus\nA secret.")
    save(client, drive, audience="public", base_url="https://files.example.org/")
    Fragment.objects.filter(content="A secret.").update(audience="staff")
    document = Document.objects.get()
    (drive / "new home").mkdir()
    moved = (drive / "pay.md").rename(drive / "new home/pay.md")
    assert f"Moved from {drive}/pay.md" in command("knowledge_sync", drive)
    moved.write_text(f"{PAY}\n## Bonus\nA secret, reworded.")
    command("knowledge_sync", only().pk)
    assert Document.objects.get(url="https://files.example.org/new%20home/pay.md") == document
    assert Fragment.objects.get(content__contains="secret").audience == "staff"


def test_nothing_outside_the_roots_is_read_even_by_a_later_link(client, drive, tmp_path, settings):
    (tmp_path / "pay.md").write_text(PAY)
    (drive / "out").symlink_to(tmp_path)
    for address in (tmp_path, f"{drive}/..", drive / "out"):
        assert "PARLOIR_FOLDER_ROOTS" in save(client, address)
    (folder := drive / "hr").mkdir()
    save(client, folder)
    (folder / "pay.md").symlink_to(tmp_path / "pay.md")
    with pytest.raises(CommandError):
        command("knowledge_sync")
    assert "leads out" in Run.objects.last().lines.get().detail
    folder.rename(drive / "old")
    folder.symlink_to(tmp_path)
    with pytest.raises(CommandError):
        command("knowledge_sync")
    assert Run.objects.last().state == "failed" and not Document.objects.exists()


def test_folders_may_nest_only_where_the_outer_leaves_the_inner_out(client, drive):
    (drive / "hr").mkdir()
    (drive / "hr/pay.md").write_text(PAY)
    (drive / "leave (2).md").write_text(LEAVE)
    save(client, drive, audience="public")
    outer = only()
    assert "Another source" in save(client, drive / "hr") and "Another" in save(client, drive)
    save(client, drive, outer, audience="public", include="*.md", exclude="/HR/")
    assert audiences() == {"Leave": "public"}
    assert not save(client, drive / "hr")
    assert "Another source" in save(client, drive, outer, audience="public")
    command("knowledge_sync")
    assert audiences() == {"Leave": "public", "Pay": "staff"}


def test_editor_who_may_not_publish_cannot_reach_what_is_public(client, manager, drive):
    (drive / "pay.md").write_text(PAY)
    command("knowledge_import", drive, "--audience", "public")
    without_publishing(manager)
    assert "rights that you lack" in save(client, drive)
    assert "valid choice" in save(client, drive, audience="public")
    public = Source.objects.create(kind="folder", address=f"{drive}/a", audience="public")
    for page in ("change", "delete", "sync"):
        assert client.post(f"{ADMIN}{public.pk}/{page}/", FORM).status_code == 403
    assert client.get(f"{ADMIN}{public.pk}/change/").status_code == 200


def test_editor_cannot_use_or_see_a_collection_of_others(client, drive):
    closed = Collection.objects.create(name="HR", restricted=True)
    assert "valid choice" in save(client, drive, collection=closed.pk)
    (drive / "pay.md").write_text(PAY)
    command("knowledge_import", drive, "--collection", "HR")
    assert "rights that you lack" in save(client, drive)
    theirs = Source.objects.create(kind="folder", address=str(drive), collection=closed)
    assert client.get(f"{ADMIN}{theirs.pk}/runs/").status_code == 404


def test_documents_follow_their_source_only_to_fewer_readers(client, drive):
    closed = Collection.objects.create(name="HR", restricted=True)
    closed.groups.add(Group.objects.get(name="Editors"))
    (drive / "pay.md").write_text(PAY)
    save(client, drive, audience="public")
    save(client, drive, only(), collection=closed.pk)
    save(client, drive, only(), audience="public")
    assert Document.objects.values_list("audience", "collection").get() == ("staff", closed.pk)


def test_source_changed_during_its_run_is_run_again_on_the_new_terms(client, drive):
    for number in range(120):
        (drive / f"{number}.zip").write_text("x")
    (drive / "pay.md").write_text(PAY)
    source = Source.objects.create(kind="folder", address=str(drive), audience="public")
    next(run := runs.perform(source.pk, Orders()))
    save(client, drive, source)  # The job finds the source busy.
    assert not Document.objects.exists()
    list(run)
    assert audiences() == {"Pay": "staff"} and Run.objects.get().state == "done"


def test_crawl_shows_progress_before_its_first_outcome(client, intranet):
    source = Source.objects.create(kind="site", address=intranet.url, trusted=True, delay=0)
    next(run := runs.perform(source.pk, Orders()))
    assert "Reading <b>1</b>" in client.get(f"{ADMIN}{source.pk}/runs/").text
    run.close()  # As Ctrl-C does.
    assert Run.objects.get().error == "The run was interrupted."


def test_run_that_reaches_a_limit_says_so_however_much_it_skipped(client, intranet, monkeypatch):
    monkeypatch.setattr(runs, "KEPT_LINES", 1)
    intranet.pages["/"] += "<a href=a></a><a href=b></a>"
    assert "limit of 2" in command("knowledge_import", intranet.url, "--pages=2", "--delay=0")
    assert "limit of 2" in client.get(f"{ADMIN}{only().pk}/runs/").text
    assert (only().failures, Run.objects.get().state) == (0, "done")


def test_import_with_force_believes_a_site_that_has_shrunk(intranet):
    intranet.pages["/"] += "".join(f"<a href={name}></a>" for name in "abc")
    intranet.pages |= {f"/{name}": f"<p>All about {name}." for name in "abc"}
    command("knowledge_import", intranet.url, "--delay=0")
    intranet.pages = {"/": "<p>We have closed."}
    assert "3 removed" in command("knowledge_import", intranet.url, "--force")


@pytest.mark.parametrize("order", [1, -1])
def test_page_belongs_to_the_innermost_site_alone(intranet, order):
    Group.objects.create(name="hr")
    intranet.pages["/"] += "<a href=hr/></a><a href=hr/pay></a>"
    intranet.pages |= {"/hr/": "<h1>HR</h1><p>Ask us. <a href=pay></a>", "/hr/pay": f"<p>{PAY}"}
    outer = intranet.url, "--audience=public", "--schedule=daily"
    inner = f"{intranet.url}hr/", "--collection=HR", "--group=hr"
    for each in [outer, inner][::order]:
        command("knowledge_import", *each, "--delay=0")
    places = Document.objects.order_by("key").values_list("audience", "collection__restricted")
    assert [*places.all()] == [("public", False), ("staff", True), ("staff", True)]
    intranet.pages["/hr/pay"] = f"<p>{LEAVE}"
    command("knowledge_import", f"{intranet.url}hr")
    command("knowledge_sync")
    assert [*places.all()] == [("public", False), ("staff", True), ("staff", True)]
    assert Source.saved().count() == 2


def test_two_sites_cannot_start_in_one_folder(client, intranet, settings):
    settings.PARLOIR_PRIVATE_SITES = ["127.0.0.1"]
    command("knowledge_import", intranet.url, "--delay=0")
    assert "Another source" in save(client, f"{intranet.url}index.html?lang=fr")
    with pytest.raises(CommandError, match="Another source"):
        command("knowledge_import", f"{intranet.url}index.html")
    outer = only()
    assert not save(client, f"{intranet.url}hr/?lang=fr")
    outer.refresh_from_db()
    assert outer.excluded == ["/hr/"]


def test_site_inside_another_takes_the_rights_to_that_one(client, manager, intranet, settings):
    settings.PARLOIR_PRIVATE_SITES = ["127.0.0.1"]
    command("knowledge_import", intranet.url, "--audience=public", "--delay=0")
    without_publishing(manager)
    assert "rights that you lack" in save(client, f"{intranet.url}hr/")


def test_killed_run_is_picked_up_again_but_not_for_ever(drive):
    (drive / "pay.md").write_text(PAY)
    source = Source.objects.create(kind="folder", address=str(drive))
    for attempts, state in [(runs.ATTEMPTS, "failed"), (1, "done")]:
        run = Run.objects.create(source=source, state="running", attempts=attempts, language="en")
        work()
        run.refresh_from_db()
        assert (run.state, Document.objects.exists()) == (state, state == "done")


def test_source_runs_when_due_and_warns_on_the_dashboard_when_it_keeps_failing(client, drive):
    (folder := drive / "share").mkdir()
    (folder / "pay.md").write_text(PAY)
    save(client, folder)
    folder.rename(drive / "unmounted")
    for hours, count in [(23, 1), (25, 2), (0.1, 2), (1, 3)]:
        assert "keep failing" not in client.get("/admin/").text
        Run.objects.update(ended_at=timezone.now() - timedelta(hours=hours))
        tasks.sync_due()
        work()
        assert Run.objects.count() == count
    assert "keep failing" in client.get("/admin/").text and Document.objects.exists()
    (drive / "unmounted").rename(folder)
    command("knowledge_sync")
    assert "keep failing" not in client.get("/admin/").text


def test_private_site_of_the_command_line_is_no_way_round_the_guard(client, intranet, settings):
    command("knowledge_import", intranet.url, "--delay", 0)
    assert not save(client, intranet.url, only(), schedule="weekly")
    assert "1 unchanged" in command("knowledge_sync", intranet.url)
    assert "PARLOIR_PRIVATE_SITES" in save(client, intranet.url + "payroll/", only())
    assert "PARLOIR_PRIVATE_SITES" in save(client, intranet.url, only(), include="/payroll")
    settings.PARLOIR_PRIVATE_SITES = ["127.0.0.1"]
    assert not save(client, intranet.url + "payroll/", only())
    assert not only().trusted


def test_site_saved_in_admin_is_guarded_on_the_command_line_too(intranet):
    Source.objects.create(kind="site", address=intranet.url)
    with pytest.raises(CommandError):
        command("knowledge_sync")
    assert not intranet.asked


def test_secret_is_sent_to_its_host_and_never_shown(client, intranet, settings):
    settings.PARLOIR_PRIVATE_SITES = ["127.0.0.1"]
    assert "out of the address" in save(client, intranet.url.replace("//", "//ana:hunter2@"))
    save(client, intranet.url, header="X-Key", new_secret="hunter2")
    assert intranet.asked[-1]["X-Key"] == "hunter2" and audiences() == {"Hours": "staff"}
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM knowledge_source")
        shown = [cursor.fetchall(), vars(only()), command("dumpdata", "knowledge.source")]
    assert "hunter2" not in f"{shown} {client.get(f'{ADMIN}{only().pk}/change/').text}"
    settings.PARLOIR_PRIVATE_SITES.append("localhost")
    elsewhere = intranet.url.replace("127.0.0.1", "localhost")
    for address, left in [(intranet.url + "a/", "hunter2"), (elsewhere, "")]:
        client.post(f"{ADMIN}{only().pk}/change/", FORM | {"address": address})
        assert only().secret.reveal(address) == only().secret.reveal(intranet.url) == left


def test_public_site_goes_back_to_staff_when_it_is_given_a_password(client, intranet, settings):
    settings.PARLOIR_PRIVATE_SITES = ["127.0.0.1"]
    command("knowledge_import", intranet.url, "--audience", "public", "--delay", 0)
    assert "with staff" in save(client, intranet.url, only(), audience="public", new_secret="x")
    output = command("knowledge_import", intranet.url.replace("//", "//ana:hunter2@"))
    assert intranet.asked[-1]["Authorization"] == "Basic YW5hOmh1bnRlcjI="
    assert audiences() == {"Hours": "staff"} and "hunter2" not in output


def test_deletion_says_what_becomes_of_documents_and_forgets_no_withdrawal(client, intranet, drive):
    (drive / "pay.md").write_text(PAY)
    save(client, drive)
    command("knowledge_import", intranet.url, "--audience", "public", "--delay", 0)
    Document.objects.update(audience="staff")
    for kind, fate in [("folder", "(1) stay"), ("site", "(1) are deleted")]:
        url = f"{ADMIN}{Source.saved().get(kind=kind).pk}/delete/"
        assert fate in client.get(url).text
        client.post(url, {"post": "yes"})
    assert audiences() == {"Pay": "staff"}
    command("knowledge_import", intranet.url, "--audience", "public", "--delay", 0)
    assert audiences() == {"Pay": "staff", "Hours": "staff"}


def test_unknown_source_is_an_error_that_lists_the_saved_ones(client, drive):
    save(client, drive)
    with pytest.raises(CommandError, match=str(drive)):
        command("knowledge_sync", "handbook")


def test_a_crawl_that_fills_the_disk_says_so_and_changes_nothing(client, intranet, monkeypatch):
    command("knowledge_import", intranet.url, "--delay=0")
    intranet.pages["/"] = "<h1>Hours</h1><p>The shop opens at ten on weekdays.</p>"
    monkeypatch.setattr(crawling, "TemporaryFile", lambda: Path("/dev/full").open("r+b", 0))  # noqa: SIM115
    runs.request(only())
    work()
    assert Run.objects.latest("pk").error == "The server's disk is full."
    assert "at nine" in Fragment.objects.get().content
