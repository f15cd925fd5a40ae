"""Add forms that arrive twice."""

from concurrent.futures import ThreadPoolExecutor
from copy import copy

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from knox.models import AuthToken

from knowledge.models import Document
from tests.config.admin.test_stale import Tab

ADD = "/admin/knowledge/document/add/"
TEXT = {"title": "Parking", "text": "Behind the shop.", "audience": "staff"}


@pytest.fixture
def root(db):
    client = Client()
    user = User.objects.create_superuser("root")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def test_posts_that_race_add_one_row_and_end_alike(root):
    form = Tab(root, ADD).fields() | TEXT | {"_continue": "1"}

    def post(client):
        try:
            return client.post(ADD, form).url
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        [address] = set(pool.map(post, [copy(root) for _ in range(3)]))
    assert address == f"/admin/knowledge/document/{Document.objects.get().pk}/change/"
    assert "<td>Added.</td>" in root.get(address.replace("change", "history")).text


def test_a_new_form_other_text_or_a_deleted_row_is_added_anew(root):
    tab = Tab(root, ADD)
    assert tab.save(**TEXT) and Document.objects.all().delete()
    assert tab.save(**TEXT) and tab.save(**TEXT | {"title": "Bikes"})
    assert Tab(root, ADD).save(**TEXT) and Document.objects.count() == 3


def test_a_library_s_form_adds_once_and_a_unique_name_is_not_held_against_itself(root):
    tab = Tab(root, "/admin/auth/user/add/")
    assert all(tab.save(username="bob", usable_password="false") for _ in range(2))
    tab = Tab(root, "/admin/knox/authtoken/add/")
    assert all(tab.save(user=User.objects.get(username="bob").pk) for _ in range(2))
    assert AuthToken.objects.count() == 1
