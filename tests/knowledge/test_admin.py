"""Knowledge in admin."""

import pytest
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from knowledge.embedding.indexing import embed_pending, status
from knowledge.models import Document, Fragment
from tests.knowledge.corpus import add, add_many, titles
from tests.standin import fail

DOCUMENTS, FRAGMENTS = "/admin/knowledge/document/", "/admin/knowledge/fragment/"


@pytest.fixture
def sign_in(db, client):
    def sign_in(*codenames):
        user = User.objects.create(username="admin", is_staff=True)
        user.user_permissions.set(Permission.objects.filter(codename__regex="|".join(codenames)))
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return sign_in


@pytest.fixture
def publisher(sign_in):
    return sign_in("_document$", "_fragment$")


@pytest.fixture
def editor(sign_in):
    return sign_in("^(view|add|change|delete)_(document|fragment)$")


def test_a_title_and_a_text_make_a_document_that_is_found_at_once(publisher, keywords):
    page = publisher.get(f"{DOCUMENTS}add/?title=Bicycles&audience=public").context["adminform"]
    assert (page.form["title"].value(), page.form["audience"].value()) == ("Bicycles", "public")
    text = "## Shed\r\nThe shed is in the yard.\r\n## Allowance\r\nCyclists get 400 euros."
    publisher.post(f"{DOCUMENTS}add/", {"title": "Bicycles", "text": text, "audience": "public"})
    assert titles("where is the shed?", "public") == ["Bicycles › Shed"]


def test_renaming_a_document_renames_its_passages(publisher, keywords):
    document = Document.objects.create(title="IT")
    add("IT › Wifi", "The password is tulip.", document=document)
    change = {"title": "Computers", "audience": "staff", "enabled": "on"}
    publisher.post(f"{DOCUMENTS}{document.pk}/change/", change)
    assert titles("wifi password") == ["Computers › Wifi"]
    assert not Document.objects.get().edited


def test_publishing_is_not_an_edit_that_would_stop_the_next_import(publisher, keywords):
    document = Document.objects.create(title="IT")
    add("Wifi", document=document)
    change = {"title": "IT", "audience": "public", "enabled": "on"}
    publisher.post(f"{DOCUMENTS}{document.pk}/change/", change)
    assert titles("wifi password", "public") == ["Wifi"]
    assert not Document.objects.get().edited


def test_saving_a_fragment_as_it_is_is_no_edit(editor):
    pk = add("Wifi", "Ask\nIT", document=Document.objects.create(title="IT")).pk
    form = {"title": "Wifi", "content": "Ask\r\nIT", "audience": "staff", "enabled": "on"}
    assert editor.post(f"{FRAGMENTS}{pk}/change/", form).status_code == 302
    assert not Document.objects.get().edited


@pytest.mark.parametrize("action", ["add", "change", "delete", "delete_selected"])
def test_any_change_to_a_fragment_marks_its_document_as_edited(editor, action):
    document = Document.objects.create(title="IT")
    pk = add("Wifi", document=document).pk
    form = {"document": document.pk, "content": "New", "audience": "staff", "post": "yes"}
    page = {"add": "add/", "delete_selected": ""}.get(action, f"{pk}/{action}/")
    editor.post(FRAGMENTS + page, form | {"action": action, "_selected_action": pk})
    assert Document.objects.get().edited


def test_what_is_public_cannot_be_made_changed_or_deleted_without_the_permission(editor):
    public = Document.objects.create(title="Site", audience="public")
    private = Document.objects.create(title="IT")
    shown, loose = add("Opening hours", document=public, audience="public"), add("Wifi")
    before = list(Document.objects.values()), list(Fragment.objects.values())
    form = {"title": "X", "text": "X", "content": "X", "post": "yes"}
    for page in (f"{DOCUMENTS}add", f"{DOCUMENTS}{private.pk}/change", f"{FRAGMENTS}add"):
        assert editor.post(f"{page}/", form | {"audience": "public"}).context["errors"]
    editor.post(f"{FRAGMENTS}{loose.pk}/change/", form | {"audience": "public"})
    form["audience"] = "staff"
    editor.post(f"{FRAGMENTS}add/", form | {"document": public.pk})
    for listing, pk in ((DOCUMENTS, public.pk), (FRAGMENTS, shown.pk)):
        assert editor.post(f"{listing}{pk}/change/", form).status_code == 403
        assert editor.post(f"{listing}{pk}/delete/", form).status_code == 403
        editor.post(listing, form | {"action": "delete_selected", "_selected_action": pk})
    assert (list(Document.objects.values()), list(Fragment.objects.values())) == before


def test_a_public_fragment_in_a_staff_document_is_refused_with_why(publisher):
    pk = add("Wifi", document=Document.objects.create(title="IT")).pk
    response = publisher.post(f"{FRAGMENTS}{pk}/change/", {"content": "X", "audience": "public"})
    assert "Its document is for staff only" in response.text


def test_pages_take_the_same_queries_at_any_size_and_load_no_vector(publisher):
    document = Document.objects.create(title="IT")
    pk = add("Wifi", document=document).pk
    pages = [DOCUMENTS, FRAGMENTS, f"{FRAGMENTS}{pk}/change/"]
    pages += [f"{DOCUMENTS}{document.pk}/{action}/" for action in ("change", "delete")]

    def visit():
        with CaptureQueriesContext(connection) as queries:
            assert {publisher.get(page).status_code for page in pages} == {200}
        return [query["sql"] for query in queries]

    visit()
    few = visit()
    add_many({f"Note {n}": "Text" for n in range(300)}, document=document)
    Document.objects.bulk_create(Document(title=str(n)) for n in range(20))
    assert len(visit()) == len(few)
    assert not any('."embedding"' in query for query in few)
    publisher.post(pages[-1], {"post": "yes"})
    assert not Fragment.objects.exists()


def test_a_failure_shows_with_why_and_reindex_tries_again(editor, hybrid):
    add("Wifi")
    hybrid.script_embed(fail(400))
    assert embed_pending().failed == 1
    assert Fragment.objects.get().error in editor.get(f"{FRAGMENTS}?state=failed").text
    assert editor.get(f"{DOCUMENTS}reindex/").status_code == 405
    editor.post(f"{DOCUMENTS}reindex/")
    assert status().failed == 0


def test_the_try_page_ranks_passages_for_each_audience_and_shows_text_as_text(editor, keywords):
    add("<b>Wifi</b>", "The password is <script>tulip</script>.")
    page = editor.get(f"{DOCUMENTS}try/?query=wifi+password").text
    assert "&lt;b&gt;Wifi" in page
    assert "&lt;script&gt;tulip" in page
    assert "No passage" in editor.get(f"{DOCUMENTS}try/?query=wifi&audience=public").text


def test_an_admin_of_something_else_can_neither_try_nor_reindex(sign_in):
    outsider = sign_in("^view_user$")
    assert outsider.get(f"{DOCUMENTS}try/?query=wifi").status_code == 403
    assert outsider.post(f"{DOCUMENTS}reindex/").status_code == 403
