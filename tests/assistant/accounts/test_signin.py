import re

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client
from knox.models import AuthToken

from tests.clients import bearer

SEARCH = "/api/v1/knowledge/search"
OFFICE, ELSEWHERE = "198.51.100.1", "203.0.113.1"


@pytest.fixture
def ana(db, settings):
    settings.PARLOIR_EMBEDDER = "none"
    return User.objects.create_user("ana", password="right")


def sign_in(name, password, address, path="/login", **headers):
    form = {"username": name, "password": password}
    return Client(REMOTE_ADDR=address, **headers).post(path, form).status_code


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def admitted(client=None, **headers):
    response = (client or Client()).post(
        SEARCH, {"query": "x"}, "application/json", headers=headers
    )
    return response.status_code == 200


@pytest.mark.parametrize("path", ["/login", "/admin/login/"])
def test_guessing_locks_out_only_that_name_at_that_address(ana, path):
    User.objects.create_user("bo", password="right")
    forged = [{"HTTP_X_FORWARDED_FOR": f"192.0.2.{n}"} for n in range(5)]
    assert [sign_in("ana", "wrong", OFFICE, path, **each) for each in forged] == [200] * 4 + [429]
    assert sign_in("ana", "right", OFFICE) == 429
    assert sign_in("bo", "right", OFFICE) == 302
    assert sign_in("ana", "right", ELSEWHERE) == 302


def test_issued_token_works_and_is_not_stored(ana, capsys):
    call_command("issue_token", "ana")
    token = capsys.readouterr().out.removesuffix("\n")
    assert admitted(Authorization=f"Bearer {token}")
    assert token not in str(AuthToken.objects.values().get())


def test_no_token_is_issued_for_an_unknown_user(db):
    with pytest.raises(CommandError, match="no active user named 'nobody'"):
        call_command("issue_token", "nobody")


def test_deactivated_user_loses_access_at_once(ana):
    session, token = signed_in(ana), bearer("ana")
    assert admitted(session) and admitted(**token)
    User.objects.update(is_active=False)
    assert not admitted(session) and not admitted(**token)


def test_admin_ends_one_users_sessions_and_tokens(ana):
    session, token, other = signed_in(ana), bearer("ana"), bearer("bo")
    admin = signed_in(User.objects.create_superuser("root"))
    admin.post("/admin/auth/user/", {"action": "revoke", "_selected_action": ana.pk})
    assert not admitted(session) and not admitted(**token)
    assert admitted(admin) and admitted(**other)


def test_admin_makes_a_token_sees_it_once_and_deletes_it(ana):
    admin = signed_in(User.objects.create_superuser("root"))
    page = admin.post("/admin/knox/authtoken/add/", {"user": ana.pk}, follow=True).text
    token = re.search(r"TOKEN (\w+)", page)[1]
    assert admitted(Authorization=f"Bearer {token}")
    assert token not in admin.get("/admin/knox/authtoken/").text
    admin.post(f"/admin/knox/authtoken/{AuthToken.objects.get().pk}/delete/", {"post": "yes"})
    assert not admitted(Authorization=f"Bearer {token}")
