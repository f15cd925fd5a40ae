"""Importing employees and their balances."""

import io
import json
import re
from datetime import date
from smtplib import SMTPRecipientsRefused

import pytest
from asgiref.sync import async_to_sync
from django.contrib.auth.models import Group, Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.mail import EmailMessage
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse
from knox.models import AuthToken
from procrastinate.contrib.django.models import ProcrastinateJob

from assistant.contrib.hr import leave
from assistant.contrib.hr.models import Employee
from assistant.tools import invitations
from tests.clients import bearer
from tests.company import days_left, use, workday
from tests.servers import eventually

PAGE = "/admin/hr/employee/import/"
STAFF = """id,name,email,service,manager,conges_payes,rtt
A2,<b>Zoé</b> Petit,zoe@example.com,Sales,Noël Roy,18,4
A1,Noël Roy,noel@example.com,Sales,,25,8
"""


@pytest.fixture
def run(db, tmp_path):
    def run(text, *flags):
        (file := tmp_path / "staff.csv").write_text(text)
        call_command("hr_import", file, "--apply", *flags, stdout=(output := io.StringIO()))
        return output.getvalue()

    return run


def preview(hr, text):
    return hr.post(PAGE, {"file": SimpleUploadedFile("staff.csv", text.encode())})


def confirm(hr, page, **more):
    fields = {"upload": page.context["upload"], "digest": page.context["plan"].digest}
    return hr.post(PAGE, fields | more, follow=True)


def test_the_preview_saves_nothing_until_it_is_confirmed(hr):
    page = preview(hr, STAFF)
    assert "New: 2." in page.text and "&lt;b&gt;Zoé" in page.text and "<b>" not in page.text
    assert "until you set EMAIL_URL, PARLOIR_URL" in page.text
    assert not Employee.objects.exists()
    confirm(hr, page)
    zoe = Employee.objects.get(pk="A2")
    assert (zoe.manager_id, zoe.user.username, zoe.user.email) == ("A1", "a2", "zoe@example.com")
    assert days_left("A2") == (18, 4) and not zoe.user.has_usable_password()


def test_a_stale_preview_is_shown_again(hr):
    page = preview(hr, STAFF)
    User.objects.create(username="zoe", email="zoe@example.com")
    again = confirm(hr, page).text
    assert "has changed since the preview" in again and "linked to the account zoe" in again
    assert not Employee.objects.exists()


def test_importing_takes_a_permission_of_its_own(db, client):
    clerk = User.objects.create(username="clerk", is_staff=True)
    clerk.user_permissions.set(Permission.objects.exclude(codename="import_employees"))
    client.force_login(clerk)
    assert preview(client, STAFF).status_code == 403
    clerk.user_permissions.set(Permission.objects.filter(codename="import_employees"))
    assert "New: 2." in confirm(client, preview(client, STAFF)).text


def test_the_hr_group_imports_but_cannot_edit_accounts(clerk):
    assert PAGE in confirm(clerk, preview(clerk, STAFF)).text
    assert clerk.post(f"/admin/auth/user/{User.objects.first().pk}/change/").status_code == 403


def test_an_import_leaves_an_account_above_the_importer_s_as_it_is(run, clerk):
    run(STAFF)
    User.objects.get(username="a1").groups.add(Group.objects.get(name="Support"))
    moved = "id,name,email,active\nA1,Noël Roy,one@example.com,no\nA2,Zoé,two@example.com,no"
    assert "accounts under Users: a1<" in confirm(clerk, preview(clerk, moved)).text
    accounts = User.objects.filter(employee__isnull=False).order_by("username")
    assert list(accounts.values_list("email", "is_active")) == [
        ("noel@example.com", True),
        ("two@example.com", False),
    ]


def test_a_leaver_who_comes_back_has_no_old_session_or_token(run, client):
    run(STAFF)
    client.force_login(User.objects.get(username="a2"))
    bearer("a2")
    run("id,name,active\nA2,Zoé,no")
    run("id,name,active\nA2,Zoé,yes")
    assert client.get("/me/ai").status_code == 302 and not AuthToken.objects.exists()


def test_a_disabled_password_gets_no_invitation(run, settings):
    settings.EMAIL_URL, settings.PARLOIR_URL = "smtp://mail.example", "https://ai.example"
    zoe = User.objects.create_user("a2", password="had one")
    zoe.set_unusable_password()
    zoe.save()
    assert "Invitations on their way: 1." in run(STAFF)


def test_replacing_balances_keeps_the_days_of_pending_requests_held(run):
    run(STAFF)
    dates = map(date.fromisoformat, (workday(), workday(3)))
    request = leave.book("A2", "conges_payes", *dates)
    assert "25 in the file, 4 held" in run("id,name,cp\nA2,Zoé,25", "--set-balances")
    assert "Unchanged: 1." in run("id,name,cp\nA2,Zoé,25", "--set-balances")
    with pytest.raises(CommandError, match="Line 2: paid leave: 3 in the file, 4 held"):
        run("id,name,cp\nA2,Zoé,3", "--set-balances")
    leave.refuse(request)
    assert days_left("A2") == (25, 4)


def test_half_days_are_stored_and_shown_exactly(run, hr):
    assert "paid leave: 12.5; RTT: 20" in run("id;name;cp;rtt\nA1;Noël;12,50;20.00")
    assert "Unchanged: 1." in run("id;name;cp;rtt\nA1;Noël;12.5;20", "--set-balances")
    listed = hr.get("/admin/hr/employee/").text
    assert ">12.5<" in listed and ">20<" in listed
    assert 'value="12.5"' in hr.get("/admin/hr/employee/A1/change/").text
    result = async_to_sync(use)("a1", "consulter_solde", employe_id="A1")
    assert '"conges_payes": 12.5, "rtt": 20}' in json.dumps(result.result)


def test_an_invitation_leads_to_a_password(hr, client, settings, mailoutbox):
    settings.EMAIL_URL, settings.PARLOIR_URL = "smtp://mail.example", "https://ai.example"
    User.objects.create_user("noel", "noel@example.com", "has one already")
    assert "Invitations on their way: 1." in confirm(hr, preview(hr, STAFF), invite="on").text
    invitations.send(
        **ProcrastinateJob.objects.filter(task_name="accounts.invite").latest("id").args
    )
    [mail] = mailoutbox
    assert mail.to == ["zoe@example.com"] and "username is a2" in mail.body
    client.logout()
    form = client.get(re.search(r"https://ai\.example(\S+)", mail.body)[1]).url
    client.post(form, {"new_password1": "violet-harbour", "new_password2": "violet-harbour"})
    assert User.objects.get(username="a2").check_password("violet-harbour")


def test_the_list_shows_how_each_invitation_went(run, hr, settings, monkeypatch):
    def listed(access):
        return hr.get(f"/admin/hr/employee/?q=A2&access={access}").text.partition("<tbody>")[2]

    def bounce(*args):
        raise SMTPRecipientsRefused({"zoe@example.com": (550, b"No such <user>")})

    run(STAFF, "--no-invitations")
    assert "Never signed in" in listed("never")
    settings.EMAIL_URL, settings.PARLOIR_URL = "smtp://mail.example", "https://ai.example"
    hr.post("/admin/hr/employee/", {"action": "invite", "_selected_action": "A2"})
    assert "Invitation on its way" in listed("queued")
    zoe = User.objects.get(username="a2")
    with monkeypatch.context() as patch, pytest.raises(SMTPRecipientsRefused):
        patch.setattr(EmailMessage, "send", bounce)
        invitations.send(zoe.pk, "en")
    assert "Invitation failed (550 No such &lt;user&gt;)" in listed("failed")
    invitations.send(zoe.pk, "en")
    assert ">Invited<" in listed("sent") and not listed("failed")
    Client().force_login(zoe)
    assert "Has signed in" in listed("in") and not listed("sent")


def test_someone_whose_invitation_expired_can_reset_by_e_mail(run, client, settings, mailoutbox):
    settings.EMAIL_URL, settings.PARLOIR_URL = "smtp://mail.example", "https://ai.example"
    run(STAFF, "--no-invitations")
    client.post(reverse("password_reset"), {"email": "zoe@example.com"})
    assert "a2" in eventually(lambda: mailoutbox)[0].body


def test_balances_and_absent_columns_are_left_alone_unless_asked(run):
    run(STAFF)
    assert "Unchanged: 2." in run(STAFF)
    update = "id,name,rtt\nA2,Zoé Grand,9"
    run(update)
    assert Employee.objects.filter(name="Zoé Grand", service="Sales", manager="A1", active=True)
    assert days_left("A2") == (18, 4)
    assert "RTT: 9 (was 4)" in run(update, "--set-balances")
    assert days_left("A2") == (18, 9)


def test_leavers_are_deactivated_on_request_and_come_back_only_by_name(run):
    def active():
        return Employee.objects.values_list("active", "user__is_active").get(pk="A2")

    run(STAFF)
    run("id,name\nA1,Noël Roy")
    assert active() == (True, True)
    assert "Deactivated: 1." in run("id,name\nA1,Noël Roy", "--deactivate-missing")
    run(STAFF)
    assert active() == (False, False)
    run("id,name,active\nA2,Zoé Petit,oui")
    assert active() == (True, True)


def test_an_admin_s_account_is_linked_but_never_changed(run):
    User.objects.create_superuser("boss", "Noel@example.com")
    run(STAFF)
    assert "left as it is" in run("id,name,email,active\nA1,Noël Roy,thief@example.com,no")
    boss = User.objects.get(employee="A1")
    assert (boss.username, boss.email, boss.is_active) == ("boss", "Noel@example.com", True)


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("admin,Someone,,", "account “admin”"),
        ("marc,Another Marc,other@example.com,", "account “marc”"),
        ("B1,Someone,zoe@example.com,", "account “a2”"),
        ("A1,Noël Roy,marc@example.com,", "account “marc”"),
        ("B1,Someone,,Z9", "manager “Z9”"),
        ("B1,Someone,,b1", "their own manager"),
        ("E001,Someone,,", "demo --remove"),
    ],
)
def test_a_doubtful_row_stops_the_whole_file(run, company, row, fault):
    run(STAFF)
    User.objects.create_superuser("admin")
    User.objects.create(username="marc", email="marc@example.com")
    with pytest.raises(CommandError, match=f"Line 3: .*{fault}"):
        run(f"id,name,email,manager\nB0,Fine,,\n{row}")
    assert not Employee.objects.filter(pk="B0")


def test_the_number_of_queries_does_not_grow_with_the_file(run, django_assert_max_num_queries):
    rows = "".join(f"N{n},Person {n},p{n}@example.com\n" for n in range(300))
    with django_assert_max_num_queries(10):
        run(f"id,name,email\n{rows}")
    assert Employee.objects.filter(user__isnull=False, balance__rtt=0).count() == 300
