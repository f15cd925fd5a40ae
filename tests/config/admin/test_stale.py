"""Pages left open while their rows change, submitted as a browser would."""

import threading
import time

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser

from assistant.contrib.hr.models import Balance, Employee
from assistant.models import Handoff
from assistant.models.widget import Widget, WidgetTranslation
from knowledge.models import Document, Fragment
from prompts.models import Prompt
from tests.assistant.handoff.conftest import handed_over

REFUSAL = "changed while you had it open"


class Tab:
    def __init__(self, client, url):
        self.client, self.url = client, url
        self.show(client.get(url))

    def show(self, response):
        self.html = LexborHTMLParser(response.text)
        self.errors = " ".join(each.text() for each in self.html.css(".errorlist li"))

    def fields(self, form="#content form"):
        data = {}
        for node in self.html.css_first(form).css("input[name], textarea[name], select[name]"):
            about = node.attributes
            if node.tag == "select":
                values = [option.attributes["value"] for option in node.css("option[selected]")]
            elif node.tag == "textarea":
                values = [node.text().replace("\n", "\r\n")]
            elif about["type"] in {"checkbox", "radio"}:
                values = [about.get("value", "on")] * ("checked" in about)
            else:
                values = [about.get("value") or ""] * (about["type"] != "submit")
            if values and "__prefix__" not in about["name"]:
                data.setdefault(about["name"], []).extend(values)
        return data

    def save(self, form="#content form", **typed):
        """Whether it was accepted. A refusal is the tab's new page."""
        action = self.html.css_first(form).attributes.get("action") or self.url
        response = self.client.post(action, self.fields(form) | typed)
        if response.status_code != 302:
            self.show(response)
        return response.status_code == 302


@pytest.fixture
def tab(db):
    client = Client()
    root = User.objects.create_superuser("root")
    client.force_login(root, "django.contrib.auth.backends.ModelBackend")
    return lambda row: Tab(
        client, f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/"
    )


@pytest.fixture
def document(db):
    return Document.objects.create(title="Prices", audience="public")


@pytest.fixture
def widget(db):
    widget = Widget.objects.create()
    for language in ("fr", "es"):
        widget.translations.create(language=language, title=language, greeting="One\nTwo")
    return widget


@pytest.fixture
def scope(db):
    return Prompt.objects.get(layer="scope")


def titles():
    return dict(WidgetTranslation.objects.values_list("language", "title"))


def test_an_old_tab_never_republishes_a_withdrawn_document(tab, document):
    old = tab(document)
    Document.objects.update(audience="staff", enabled=False)
    assert not old.save(url="https://example.org/prices")
    assert REFUSAL in old.errors and "Audience: Staff" in old.errors and "Enabled: no" in old.errors
    assert Document.objects.get().url == ""
    assert old.save()
    stored = Document.objects.values_list("audience", "enabled", "url").get()
    assert stored == ("staff", False, "https://example.org/prices")


def test_a_form_sent_back_for_a_mistake_still_notices(tab, document):
    old = tab(document)
    assert not old.save(url="not a link") and REFUSAL not in old.errors
    Document.objects.update(audience="staff")
    assert not old.save(url="https://example.org/") and REFUSAL in old.errors


def test_a_change_made_while_saving_is_waited_for_and_noticed(tab, document):
    old, begun = tab(document), threading.Event()

    def withdraw():
        with transaction.atomic():
            Document.objects.update(audience="staff")
            begun.set()
            time.sleep(0.4)
        connection.close()

    threading.Thread(target=withdraw).start()
    begun.wait()
    assert not old.save(title="Rates")
    assert Document.objects.values_list("title", "audience").get() == ("Prices", "staff")


def test_what_the_form_does_not_edit_neither_alarms_nor_is_written_back(tab):
    fragment = Fragment.objects.create(title="Two\nlines", content="One\nTwo")
    ana = User.objects.create(username="ana")
    tabs = tab(fragment), tab(ana)
    Fragment.objects.update(embedding=[1.0] * 768, position=7)
    User.objects.filter(pk=ana.pk).update(last_login=timezone.now(), password="new")
    assert tabs[0].save(page="3") and tabs[1].save(first_name="Ana")
    assert Fragment.objects.values_list("page", "position").get() == (3, 7)
    ana.refresh_from_db()
    assert ana.last_login and (ana.password, ana.first_name) == ("new", "Ana")


def test_a_right_taken_away_is_not_given_back(tab):
    ana = User.objects.create(username="ana", is_staff=True)
    ana.groups.set(Group.objects.filter(name="Editors"))
    old = tab(ana)
    ana.groups.set(Group.objects.filter(name="Support"))
    assert not old.save(first_name="Ana") and "Groups: Support" in old.errors
    assert old.save() and ana.groups.get().name == "Support"


def test_days_booked_meanwhile_are_shown_before_a_balance_is_replaced(tab):
    employee = Employee.objects.create(id="E1", name="Ana")
    Balance.objects.create(employee=employee, conges_payes=6, rtt=3)
    old = tab(employee)
    Balance.objects.update(conges_payes=4, rtt=2)
    assert not old.save(**{"balance-0-conges_payes": "7"}) and "Paid leave: 4" in old.errors
    assert Balance.objects.get().conges_payes == 4
    assert old.fields()["balance-0-conges_payes"] == ["7"]
    assert old.save(**{"balance-0-conges_payes": "6"})
    assert Balance.objects.values_list("conges_payes", "rtt").get() == (6, 2)


def test_inline_rows_added_and_deleted_meanwhile_stay_so(tab, widget):
    old = tab(widget)
    widget.translations.filter(language="fr").delete()
    widget.translations.create(language="ru", title="ru")
    typed = {"1-title": "Hola", "2-language": "ar", "2-title": "ar", "TOTAL_FORMS": "3"}
    assert not old.save(**{f"translations-{name}": value for name, value in typed.items()})
    assert "Added" in old.errors and "Deleted" in old.errors
    assert old.save() and titles() == {"es": "Hola", "ru": "ru", "ar": "ar"}


def test_text_typed_in_an_inline_row_that_was_deleted_is_kept(tab, widget):
    old = tab(widget)
    widget.translations.filter(language="fr").delete()
    assert not old.save(**{"translations-0-title": "Salut"})
    assert old.save() and titles() == {"es": "es", "fr": "Salut"}


def test_a_double_submit_saves_once_and_does_not_alarm(tab, widget):
    page = tab(widget)
    rows = {"0-DELETE": "on", "1-greeting": "A\r\nB ", "2-language": "ar", "TOTAL_FORMS": "3"}
    typed = {f"translations-{name}": value for name, value in rows.items()}
    assert all(page.save(privacy_url="example.org/privacy", **typed) for _click in range(2))
    assert titles() == {"es": "es", "ar": ""}


def test_text_typed_for_a_row_that_was_deleted_is_handed_back(tab):
    old = tab(Fragment.objects.create(content="Old"))
    Fragment.objects.all().delete()
    assert not old.save(content="An hour's <work>")
    assert [each.text() for each in old.html.css("#content pre")] == ["An hour's <work>"]


def test_a_prompt_changed_by_sql_is_shown_as_text_beside_the_draft(tab, scope):
    old = tab(scope)
    Prompt.objects.update(text="<b>Theirs</b>")
    assert not old.save(text="Mine") and "<b>Theirs</b>" in old.errors
    assert old.save() and Prompt.objects.get(layer="scope").text == "Mine"


def test_restoring_from_an_old_tab_does_not_bury_a_newer_text(tab, scope):
    for text in ("First", "Second"):
        tab(scope).save(text=text)
    old, restore = tab(scope), "form[action$='restore/1/']"
    tab(scope).save(text="Third")
    assert not old.save(restore) and "Third" in old.errors
    assert old.fields()["text"] == ["First"]
    assert old.save(restore) and old.save(restore)
    assert [each.text for each in scope.history.all()] == ["First", "Third", "Second", "First"]


def test_a_handoff_taken_meanwhile_is_not_reassigned_unseen(tab):
    kim, lee = (User.objects.create_superuser(name) for name in ("kim", "lee"))
    handoff = handed_over()
    old, idle = tab(handoff), tab(handoff)
    Handoff.objects.update(assignee=kim)
    assert not old.save(action="assign", assignee=lee.pk, text="Draft") and "kim" in old.errors
    assert Handoff.objects.get().assignee == kim and old.fields()["text"] == ["Draft"]
    assert not idle.save(action="assign") and idle.fields()["assignee"] == [str(kim.pk)]
    assert all(old.save(action="assign", text="") for _click in range(2))
    assert Handoff.objects.get().assignee == lee


@pytest.mark.parametrize("options", [{}, {"admin_class": admin.ModelAdmin, "list_per_page": 5}])
def test_an_app_that_registers_a_model_is_guarded_unasked(rf, db, options):
    site = type(admin.site._wrapped)(name="admin")
    site.register(Group, **options)
    view, request = site.get_model_admin(Group).change_view, rf.get("/")
    request.user = User.objects.create_superuser("root")
    assert view(request, str(Group.objects.first().pk)).context_data["stamp"]


def test_a_list_edited_in_place_does_not_write_back_its_other_rows(tab, document, monkeypatch):
    monkeypatch.setattr(admin.site.get_model_admin(Document), "list_editable", ["enabled"])
    Document.objects.create(title="Returns", enabled=False)
    old = Tab(tab(document).client, "/admin/knowledge/document/")
    Document.objects.update(enabled=False)
    click = {"form": "#changelist-form", "_save": "Save", "form-1-enabled": "on"}
    assert not old.save(**click) and "Prices › Enabled: no" in old.errors
    assert old.save(**click)
    assert [each.title for each in Document.objects.filter(enabled=True)] == ["Returns"]


def test_a_post_without_a_stamp_is_saved_and_a_damaged_one_is_not(tab, document):
    page, form = tab(document), {"title": "Rates", "audience": "staff"}
    assert page.client.post(page.url, form | {"_stamp": "x"}).status_code == 400
    assert page.client.post(page.url, form).status_code == 302
