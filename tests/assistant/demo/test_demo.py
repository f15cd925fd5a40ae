"""Loading, asking and removing the sample data."""

from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from assistant import demo
from knowledge.models import Document, Fragment
from tests.knowledge.corpus import ask


def run(*args):
    call_command("demo", *args, stdout=(output := StringIO()))
    return output.getvalue()


@pytest.mark.parametrize(
    ("question", "audience", "heading"),
    [
        ("What are your opening hours?", "public", "Opening hours"),
        ("Quels sont vos horaires d'ouverture ?", "public", "Horaires d'ouverture"),
        ("How many days of remote work a week?", "staff", "Remote work"),
        ("Comment déposer une note de frais ?", "staff", "Notes de frais"),
    ],
)
def test_handbook_answers_everyday_questions(db, question, audience, heading):
    demo.load()
    assert ask(question, audience).passages[0].title.endswith(heading)


def test_handbook_is_marked_fictional_and_its_staff_part_is_not_public(db):
    demo.load()
    assert (
        Fragment.objects.count() == Fragment.objects.filter(title__contains="(ficti").count() == 66
    )
    assert not Fragment.objects.filter(audience="public", content__contains="RTT")


def test_passwords_are_shown_once_and_loading_twice_changes_nothing(db):
    username, password, *_ = next(line for line in run().splitlines() if "e001" in line).split()
    Document.objects.update(audience="staff")
    before = list(Fragment.objects.order_by("pk").values_list("pk", "audience"))
    assert password not in run()
    assert User.objects.get(username=username).check_password(password)
    assert list(Fragment.objects.order_by("pk").values_list("pk", "audience")) == before


def test_removing_touches_only_sample_data(db):
    own = Document.objects.create(title="About Brindille (fictional)")
    user = User.objects.create_user("real")
    run()
    assert demo.is_loaded()
    run("--remove")
    assert not demo.is_loaded()
    assert (list(Document.objects.all()), list(User.objects.all())) == ([own], [user])


def test_sample_document_edited_in_admin_is_disabled_rather_than_lost(db):
    demo.load()
    Document.objects.filter(title__startswith="About").update(edited=True)
    assert "only disabled: About Brindille" in run("--remove")
    assert not Document.objects.get().enabled
    assert not demo.is_loaded()
