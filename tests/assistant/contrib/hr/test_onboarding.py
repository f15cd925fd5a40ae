import io
import re

import pytest
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from procrastinate.contrib.django.models import ProcrastinateJob

from assistant.contrib.hr import invitations
from assistant.contrib.hr.models import Employee
from tests.company import days_left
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


def test_importing_takes_the_right_to_edit_accounts(db, client):
    clerk = User.objects.create(username="clerk", is_staff=True)
    clerk.user_permissions.set(Permission.objects.filter(content_type__app_label="hr"))
    client.force_login(clerk)
    assert preview(client, STAFF).status_code == 403


def test_an_invitation_leads_to_a_password(hr, client, settings, mailoutbox):
    settings.EMAIL_URL, settings.PARLOIR_URL = "smtp://mail.example", "https://ai.example"
    User.objects.create_user("noel", "noel@example.com", "has one already")
    assert "Invitations on their way: 1." in confirm(hr, preview(hr, STAFF), invite="on").text
    invitations.send(**ProcrastinateJob.objects.filter(task_name="hr.invite").latest("id").args)
    [mail] = mailoutbox
    assert mail.to == ["zoe@example.com"] and "username is a2" in mail.body
    client.logout()
    form = client.get(re.search(r"https://ai\.example(\S+)", mail.body)[1]).url
    client.post(form, {"new_password1": "violet-harbour", "new_password2": "violet-harbour"})
    assert User.objects.get(username="a2").check_password("violet-harbour")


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
