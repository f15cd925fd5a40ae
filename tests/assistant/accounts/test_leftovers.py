"""Deleting a user while an app that refers to users is turned off."""

import pytest
from django.contrib.auth.models import User
from django.db import connection

from tests.assistant.admin_acts import act

KEY = "integer REFERENCES auth_user DEFERRABLE INITIALLY DEFERRED"


def sql(statement, *params):
    with connection.cursor() as cursor:
        cursor.execute(statement, params)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def ana(db):
    sql(f'CREATE TABLE "Shop order" (item text, seller {KEY}, "user" {KEY} NOT NULL)')
    yield User.objects.create_user("ana", "ana@example.org", "secret")
    sql('DROP TABLE "Shop order"')


@pytest.fixture
def root(db, client):
    client.force_login(user := User.objects.create_superuser("root"))
    return user


def test_rows_that_can_do_without_the_user_are_unlinked(ana, root, client):
    sql("""INSERT INTO "Shop order" VALUES ('lamp', %s, %s)""", ana.pk, root.pk)
    client.post(f"/admin/auth/user/{ana.pk}/delete/", {"post": "yes"})
    assert User.objects.get() == root
    assert sql('TABLE "Shop order"') == [("lamp", None, root.pk)]


def test_rows_that_need_a_user_keep_an_empty_closed_account(ana, root, client):
    sql("""INSERT INTO "Shop order" VALUES ('lamp', NULL, %s)""", ana.pk)
    page = client.get(act(client, "/admin/auth/user/", "delete_selected", ana, post="yes").url)
    left = User.objects.get(pk=ana.pk)
    assert (left.username, left.email, left.is_active) == (f"deleted-{ana.pk}", "", False)
    assert "an app that is turned off" in page.text and not left.has_usable_password()
    assert sql('TABLE "Shop order"') == [("lamp", None, ana.pk)]
