"""Employees and leave requests in admin."""

import re
from datetime import date

import pytest
from django.contrib.auth.models import User
from procrastinate.contrib.django.models import ProcrastinateJob

from assistant.contrib.hr import leave, tasks
from assistant.contrib.hr.models import Employee, LeaveRequest
from assistant.models import Conversation
from tests.company import days_left, workday
from tests.config.admin.test_stale import Tab

REQUESTS = "/admin/hr/leaverequest/"


@pytest.fixture
def pending(company):
    return leave.book("E001", "rtt", date.fromisoformat(workday()), date.fromisoformat(workday(2)))


def decide(hr, action, request):
    page = hr.post(
        REQUESTS, {"action": action, "_selected_action": request.pk, "post": "yes"}, follow=True
    )
    request.refresh_from_db()
    return page.text


def test_approving_keeps_the_days_taken(hr, pending):
    assert "Requests changed: 1." in decide(hr, "approve", pending)
    assert (pending.status, days_left("E001")) == ("approuvee", (18, 1))


def test_a_request_s_page_offers_the_decisions_that_are_left(hr, pending):
    def buttons():
        return re.findall(
            r'form="(approve|refuse|reopen)"', hr.get(f"{REQUESTS}{pending.pk}/change/").text
        )

    assert buttons() == ["approve", "refuse"]
    leave.approve(pending)
    assert buttons() == ["refuse"]
    leave.refuse(pending)
    assert buttons() == ["reopen"]


def test_a_refusal_credits_the_days_once(hr, pending):
    decide(hr, "refuse", pending)
    for action in ("refuse", "approve"):
        assert "Already settled: 1." in decide(hr, action, pending)
    assert (pending.status, days_left("E001")) == ("refusee", (18, 4))


def test_refusing_asks_first(hr, pending):
    page = hr.post(REQUESTS, {"action": "refuse", "_selected_action": pending.pk}, follow=True)
    assert "Refuse these requests?" in page.text and "Camille Martin" in page.text
    assert days_left("E001") == (18, 1)


def test_a_refusal_is_undone_once(clerk, pending):
    for action in ("refuse", "reopen", "reopen"):
        decide(clerk, action, pending)
    assert (pending.status, days_left("E001")) == ("en_attente", (18, 1))


@pytest.mark.parametrize(("day", "reason"), [(0, "covers these dates"), (7, "too small")])
def test_a_refusal_stands_if_the_days_have_been_booked_again(hr, pending, day, reason):
    decide(hr, "refuse", pending)
    leave.book("E001", "rtt", *(date.fromisoformat(workday(day + n)) for n in (0, 1)))
    assert reason in decide(hr, "reopen", pending)
    assert (pending.status, days_left("E001")) == ("refusee", (18, 2))


@pytest.mark.parametrize("status", ["en_attente", "approuvee"])
def test_leave_that_was_taken_cannot_be_refused(hr, pending, status):
    LeaveRequest.objects.update(start=date(2020, 3, 2), end=date(2020, 3, 4), status=status)
    assert "This leave has started" in decide(hr, "refuse", pending)
    assert (pending.status, days_left("E001")) == (status, (18, 1))


def test_a_request_that_holds_days_can_be_neither_edited_nor_deleted(hr, pending):
    hr.post(f"{REQUESTS}{pending.pk}/change/", {"status": "annulee", "days": 9})
    hr.post(f"{REQUESTS}{pending.pk}/delete/", {"post": "yes"})
    assert LeaveRequest.objects.values_list("status", "days").get() == ("en_attente", 3)


def test_a_refusal_to_delete_gives_its_reason_until_the_leave_is_over(hr, pending):
    several = {"action": "delete_selected", "_selected_action": pending.pk, "post": "yes"}
    for page in (
        hr.get(f"{REQUESTS}{pending.pk}/delete/"),
        hr.post(REQUESTS, several),
        hr.post("/admin/hr/employee/E001/delete/", {"post": "yes"}),
    ):
        assert "holds days that are still to come" in page.text and "permission" not in page.text
    LeaveRequest.objects.update(start=date(2020, 3, 2), end=date(2020, 3, 4))
    assert hr.post(REQUESTS, several).status_code == 302 and not LeaveRequest.objects.exists()


def test_the_employee_is_told_once_of_each_decision_that_stands(hr, pending, settings, mailoutbox):
    def deliver():
        jobs = ProcrastinateJob.objects.filter(task_name="hr.tell", args__request_id=pending.pk)
        for job in jobs.exclude(pk__in=done):
            done.append(job.pk)
            tasks.tell(**job.args)
        return [mail.subject for mail in mailoutbox]

    done, settings.EMAIL_URL = [], "smtp://mail.example"
    User.objects.filter(username="e001").update(email="camille@example.com")
    for action in "approve", "approve":
        decide(hr, action, pending)
    assert deliver() == ["Your leave request is approved"]
    assert mailoutbox[0].to == ["camille@example.com"] and "Working days: 3" in mailoutbox[0].body

    Conversation.objects.create(user=pending.employee.user, lang="fr")
    for action in "refuse", "reopen":
        decide(hr, action, pending)
    assert len(deliver()) == 2 and "Jours ouvrés" in mailoutbox[1].body

    User.objects.update(email="")
    assert "No e-mail can be sent to Camille Martin" in decide(hr, "refuse", pending)


def test_the_home_page_counts_pending_requests_for_those_who_see_them(clerk, pending, editor):
    tile = re.search(
        r'href="([^"]+)">\s*<h2>Pending leave.*?>(\d+)<', clerk.get("/admin/").text, re.S
    )
    assert tile[2] == "1" and "Camille Martin" in clerk.get(tile[1]).text
    assert "Pending leave" not in editor.get("/admin/").text


def employee_form(existing, **fields):
    balance = {"balance-TOTAL_FORMS": 1, "balance-INITIAL_FORMS": existing}
    return {"name": "Camille Roy", "active": "on"} | balance | fields


def test_leave_booked_while_a_balance_is_being_edited_is_not_undone(hr, company):
    page = Tab(hr, "/admin/hr/employee/E004/change/")
    leave.book("E004", "rtt", date.fromisoformat(workday()), date.fromisoformat(workday(1)))
    assert not page.save(**{"balance-0-rtt": "7"}) and "RTT: 4" in page.errors
    assert days_left("E004") == (12, 4) and page.fields()["balance-0-rtt"] == ["7"]
    assert page.save(**{"balance-0-rtt": "4.5"}) and days_left("E004") == (12, 4.5)


def test_a_new_employee_gets_a_balance_and_an_id_in_capitals(hr):
    figures = {"balance-0-conges_payes": 25, "balance-0-rtt": 0}
    hr.post("/admin/hr/employee/add/", employee_form(0, id="n1", **figures))
    assert days_left("N1") == (25, 0)
    again = hr.post("/admin/hr/employee/add/", employee_form(0, id="n1", name="Other", **figures))
    assert again.status_code == 200 and Employee.objects.get().name == "Camille Roy"


def test_no_account_above_one_s_own_is_linked_or_unlinked(clerk, company):
    def link(user):
        page = Tab(clerk, "/admin/hr/employee/E001/change/")
        page.save(user=user.pk)
        return page.errors

    root, ana = User.objects.create_superuser("root"), User.objects.create(username="ana")
    assert "“root” has rights that you lack" in link(root)
    assert not link(ana)
    Employee.objects.filter(pk="E001").update(user=root)
    assert "“root” has rights that you lack" in link(ana)
    assert not link(root)


def test_the_list_finds_a_name_typed_without_accents(hr, company):
    assert "Hugo Lefèvre" in hr.get("/admin/hr/employee/?q=lefevre").text
