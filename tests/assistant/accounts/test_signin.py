"""Signing in with a password: lockouts, resets and tokens."""

import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone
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


@pytest.mark.parametrize(
    "close",
    [
        lambda user: user.save(),
        lambda user: User.objects.filter(pk=user.pk).update(is_active=False),
        lambda user: User.objects.bulk_update([user], ["is_active"]),
    ],
    ids=["save", "update", "bulk_update"],
)
def test_deactivation_ends_sessions_and_tokens_for_good(ana, close):
    session, token, other = signed_in(ana), bearer("ana"), bearer("bo")
    assert admitted(session) and admitted(**token)
    ana.is_active = False
    close(ana)
    assert not admitted(**token)
    User.objects.update(is_active=True)
    assert not admitted(session) and not admitted(**token)
    assert admitted(**other) and admitted(signed_in(ana))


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


def test_guesses_spread_over_names_are_slowed_but_not_for_those_who_work_there(ana):
    User.objects.create_user("bo", password="right")
    assert sign_in("ana", "right", OFFICE) == 302
    assert [sign_in(f"name{n}", "guess", OFFICE) for n in range(21)] == [200] * 20 + [429]
    assert sign_in("bo", "right", OFFICE) == 429
    assert sign_in("ana", "right", OFFICE) == sign_in("bo", "right", ELSEWHERE) == 302


def test_guesses_spread_over_addresses_are_slowed_but_not_at_the_usual_one(ana):
    assert sign_in("ana", "right", OFFICE) == 302
    assert [sign_in("ana", "guess", f"192.0.2.{n}") for n in range(21)] == [200] * 20 + [429]
    assert sign_in("ana", "right", ELSEWHERE) == 429
    assert sign_in("ana", "right", OFFICE) == 302


def test_the_subnets_of_one_ipv6_site_count_together(ana):
    assert [sign_in(f"name{n}", "guess", f"2001:db8:1:{n}::1") for n in range(21)][-1] == 429
    assert sign_in("ana", "right", "2001:db8:2::1") == 302


def test_a_locked_out_user_is_told_the_time_that_is_left(ana):
    for _ in range(5):
        sign_in("ana", "wrong", OFFICE)
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=11))
    page = Client(REMOTE_ADDR=OFFICE).post("/login", {"username": "ana", "password": "right"})
    assert "Try again in 4 minutes." in page.text and 230 < int(page["Retry-After"]) <= 240
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=15))
    assert sign_in("ana", "right", OFFICE) == 302


def test_a_reset_ends_a_lockout_even_while_the_address_is_under_attack(ana, settings, mailoutbox):
    settings.EMAIL_URL = "smtp://127.0.0.1"
    User.objects.update(email="ana@example.org")
    for name in ["ana"] * 5 + [f"name{n}" for n in range(15)]:
        sign_in(name, "wrong", OFFICE)
    client = Client(REMOTE_ADDR=OFFICE)
    client.post("/reset", {"email": "ana@example.org"})
    form = client.get(re.search(r"/reset/\S+", mailoutbox[0].body)[0]).url
    client.post(form, {"new_password1": "tilted-orchard", "new_password2": "tilted-orchard"})
    for n in range(5):
        sign_in(f"other{n}", "wrong", OFFICE)
    assert sign_in("ana", "tilted-orchard", OFFICE) == 302


def test_a_password_set_by_an_admin_ends_a_lockout(ana):
    for _ in range(5):
        sign_in("ana", "wrong", OFFICE)
    form = {"password1": "tilted-orchard", "password2": "tilted-orchard"}
    signed_in(User.objects.create_superuser("root")).post(
        f"/admin/auth/user/{ana.pk}/password/", form
    )
    assert sign_in("ana", "tilted-orchard", OFFICE) == 302


@pytest.mark.parametrize("path", ["/login", "/admin/login/"])
def test_a_name_or_an_address_signs_in_whatever_its_case(ana, path):
    User.objects.update(email="Ana@example.org", is_staff=True)
    assert {sign_in(name, "right", OFFICE, path) for name in ("ANA", "ana@EXAMPLE.org ")} == {302}


def test_a_name_that_two_accounts_share_signs_in_only_as_it_is_written(ana):
    User.objects.create_user("Ana", password="right")
    User.objects.update(email="desk@example.org")
    statuses = [sign_in(name, "right", OFFICE) for name in ("Ana", "ana", "desk@example.org")]
    assert statuses == [302, 302, 200]


def test_guesses_at_every_spelling_count_together(ana):
    User.objects.update(email="ana@example.org")
    names = ["ana", "Ana", "ANA", "ana@example.org", "ANA@example.org"]
    assert [sign_in(name, "wrong", OFFICE) for name in names][-1] == 429
