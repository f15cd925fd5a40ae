"""The costs page and the monthly budget."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from django.contrib.auth.models import Group, User
from django.db import connection

from assistant.chat import spend
from assistant.chat.question import Asker
from assistant.insights.costs import budget
from assistant.llm import Meter
from assistant.models import Assistant, Month, Price, Usage
from tests.assistant.admin_acts import exported

COSTS, M = "/admin/assistant/usage/", 10**6


@pytest.fixture
def used(ana):
    """Spends dollars on a model that costs one for a million tokens."""
    Price.objects.create(model="paid", input=1, output=1)

    def used(dollars, model="paid", asker=None, feature="chat", assistant=1):
        spend.record(asker or Asker(ana), model, feature, Meter(dollars * M), assistant)

    return used


def tables(client, query=""):
    page = client.get(COSTS + query).context
    return {title: {row[0]: row[2] for row in rows} for title, rows, _note in page["tables"]}


def test_a_month_is_broken_down_and_each_visitor_counts_once(editor, used, ana):
    shop = Assistant.objects.create(slug="shop", name="Shop")
    ana.groups.set([Group.objects.create(name=name) for name in ("Sales", "Paris")])
    used(1, assistant=shop.pk)
    used(2, asker=Asker(None, "203.0.113.5"), assistant=shop.pk)
    used(4, asker=Asker(User.objects.create(username="bo")), feature="voice", assistant=10**6)
    spend.record(None, "paid", "index", Meter(8 * M))
    assert tables(editor) == {
        "By model": {"paid": "$15.00"},
        "By feature": {"Indexing": "$8.00", "Spoken question": "$4.00", "Chat": "$3.00"},
        "By assistant": {"No assistant": "$8.00", "Deleted": "$4.00", "Shop": "$3.00"},
        "By group": {
            **{"No user": "$8.00", "No group": "$4.00", "Visitors": "$2.00"},
            **{"Sales": "$1.00", "Paris": "$1.00"},
        },
    }
    assert tables(editor, "?assistant=shop&month=soon")["By model"] == {"paid": "$3.00"}
    assert editor.get("/admin/?assistant=shop").context["tiles"][-1].figure == "$3.00"


def test_each_day_has_the_listed_price_of_that_day(editor, settings):
    settings.OPENAI_BASE_URL = "https://api.openai.com/v1"  # only to look prices up by
    for day in (date(2025, 6, 1), date(2025, 6, 30), date(2025, 7, 1)):  # from $10 to $2 in June
        Usage.objects.create(day=day, account="visitors", model="o3", prompt=M)
    june = tables(editor, "?month=2025-06")
    assert june["By model"]["o3"] == june["By group"]["Visitors"] == "$12.00"


def test_an_unknown_price_stays_unknown_until_an_admin_enters_one(admin_with, used):
    admin = admin_with("view_statistics", "add_price")
    used(2)
    used(3, "=llama")
    assert tables(admin)["By model"] == {"paid": "$2.00", "=llama": "Unknown"}
    assert admin.get("/admin/").context["tiles"][-1].figure == "$2.00 + unknown"
    rows = exported(admin, f"{COSTS}?format=csv")
    assert [(row["model"], row["usd"]) for row in rows] == [("'=llama", ""), ("paid", "2.00000000")]

    unknown, entered = admin.get(COSTS).context["prices"]
    assert not entered.url
    assert admin.post(unknown.url, {"model": "=llama", "input": -1, "output": 0}).status_code == 200
    admin.post(unknown.url, {"model": "=llama", "input": 0, "output": 0})
    assert tables(admin)["By feature"] == {"Chat": "$2.00"}


def test_costs_need_the_right_to_statistics_and_prices_their_own(admin_with, editor):
    assert admin_with("view_gap").get(f"{COSTS}?format=csv").status_code == 403
    assert editor.get("/admin/assistant/price/add/").status_code == 403
    assert editor.get(f"{COSTS}?month=0001-01").status_code == 200


@pytest.fixture
def budgeted(db, settings):
    settings.PARLOIR_MONTHLY_BUDGET, settings.EMAIL_URL = 10, "smtp://127.0.0.1"
    settings.PARLOIR_DAILY_TOKENS_USER = 100 * M
    User.objects.create(username="root", email="root@example.org", is_staff=True, is_superuser=True)


def test_one_email_goes_at_four_fifths_and_the_models_stop_at_the_whole(
    budgeted, used, mailoutbox, settings
):
    def worker(_number):
        budget.watch()
        connection.close()

    used(7)
    used(5, "llama")
    budget.watch()
    assert not mailoutbox
    used(1)
    with ThreadPoolExecutor(3) as workers:
        list(workers.map(worker, range(3)))
    (letter,) = mailoutbox
    assert letter.subject == "80% of this month's budget of $10.00 is spent."
    assert letter.to == ["root@example.org"] and "no price: llama" in letter.body
    assert not spend.wait(Asker(None))

    Price.objects.create(model="llama", input=1, output=1)
    budget.watch()
    assert spend.wait(Asker(None)) and len(mailoutbox) == 1
    settings.PARLOIR_MONTHLY_BUDGET = 15
    assert not spend.wait(Asker(None))
    budget.watch()
    assert len(mailoutbox) == 2


def test_the_budget_holds_with_no_worker(budgeted, used, django_assert_num_queries):
    used(9)
    assert not spend.wait(None) and Month.objects.get().cost == 9
    used(1)
    with django_assert_num_queries(1):
        assert not spend.wait(None)
    Month.objects.update(summed_at=Month.objects.get().summed_at - spend.STALE)
    assert spend.wait(None)
    with django_assert_num_queries(1):
        assert spend.wait(None)


def test_an_email_that_failed_is_sent_later(budgeted, used, mailoutbox, settings):
    used(10)
    working, settings.EMAIL_BACKEND = settings.EMAIL_BACKEND, "no.such.Backend"
    budget.watch()
    assert spend.wait(Asker(None))
    settings.EMAIL_BACKEND = working
    budget.watch()
    assert len(mailoutbox) == 1


def test_the_dashboard_says_what_the_budget_cannot_do(budgeted, used, editor, settings):
    used(1, "llama")
    settings.EMAIL_URL = ""
    unpriced, unheard = editor.get("/admin/").context["warnings"]
    assert "leaves out" in unpriced and "llama" in unpriced and "EMAIL_URL" in unheard
