"""HR's tools: who reads which record, and booking leave."""

import asyncio
from datetime import date, datetime, timedelta

import pytest
from django.contrib.auth.models import User
from django.core import checks
from django.utils import timezone

from assistant.contrib.hr import workdays
from assistant.contrib.hr.models import Employee, LeaveRequest
from assistant.tools import offers, registry, runner
from tests.company import acontext, adays_left, booking, use, workday

pytestmark = pytest.mark.usefixtures("company")


def book(user="e001", **changes):
    return use(user, "creer_demande_conges", **booking(**changes))


async def card(user, tool, lang="en", **args):
    return await runner.summarise(registry.tools[tool], args, await acontext(user, lang))


async def test_the_directory_ignores_case_accents_and_word_order():
    hugo = {"employe_id": "E005", "nom": "Hugo Lefèvre", "service": "Marketing"}
    for name in ("LEFEVRE hugo", "Lefe\u0300vre, Hugo", "hugo", "e005"):
        assert (await use("e001", "chercher_employe", nom=name)).result == {"resultats": [hugo]}
    assert (await use("e001", "chercher_employe", nom="Hugo Martin")).result == {"resultats": []}
    assert not (await use("e001", "chercher_employe", nom="%")).ok


async def test_a_long_list_is_cut_says_so_and_keeps_the_exact_name():
    for number in range(25):
        await Employee.objects.acreate(pk=f"A{number}", name=f"Anne-Camille Martinez {number}")
    found = (await use("e002", "chercher_employe", nom="Camille Martin")).result
    assert (found["resultats"][0]["employe_id"], len(found["resultats"])) == ("E001", 20)
    assert "first 20" in found["note"]


@pytest.mark.parametrize("tool", ["consulter_solde", "lister_demandes"])
async def test_records_are_open_to_the_employee_and_the_direct_manager_alone(tool):
    await Employee.objects.filter(pk="E004").aupdate(manager="E005")
    allowed = [n for n in range(1, 6) if (await use(f"e00{n}", tool, employe_id="e001")).ok]
    assert allowed == [1, 4]


async def test_the_tools_are_offered_to_active_employees_alone():
    await Employee.objects.filter(pk="E002").aupdate(active=False)
    for user in (await User.objects.acreate(username="guest"), (await acontext("e002")).user):
        offer = await offers.offer(user)
        assert (list(offer.tools), offer.identity) == (["get_server_time"], "")


async def test_a_request_debits_its_working_days_and_is_listed():
    made = (await book(first=3, last=8, kind="conges_payes")).result
    assert made == booking(3, 8, "conges_payes") | {
        "demande_id": (await LeaveRequest.objects.aget()).pk,
        "jours": 4,
        "statut": "en_attente",
    }
    assert await adays_left("E001") == (14, 4)
    assert (await use("e004", "lister_demandes", employe_id="E001")).result == {"demandes": [made]}


@pytest.mark.parametrize(("place", "days"), [("FR", [3, 5]), ("fr-57", [3, 4]), ("MN", [5, 5])])
def test_public_holidays_are_not_counted(settings, place, days):
    settings.PARLOIR_HOLIDAYS = place
    mondays = date(2024, 5, 6), date(2024, 3, 25)  # 8 May and Ascension; Good Friday
    assert [workdays.count(day, day + timedelta(6)) for day in mondays] == days


def test_an_unknown_country_stops_the_start(settings):
    settings.PARLOIR_HOLIDAYS = "XX"
    assert "hr.E001" in [each.id for each in checks.run_checks()]


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (booking(-800, -799), "in the past"),
        (booking(2, 1), "before the start"),
        (booking(1, 32, "conges_payes"), "more than 31 days"),
        (booking(1, 31, "conges_payes"), "balance is too small"),
        (booking(5, 6), "no working day"),
        (booking(-1, 0, "conges_payes"), "overlap"),
        (booking(1, 4), "4 days needed, 3 left"),
        (booking(1, 1, employee="E002"), "access refused"),
        (booking(1, 1, "maladie"), "type_conge"),
    ],
)
async def test_an_impossible_request_gets_a_reason_and_no_card(args, reason):
    await book(last=0)
    assert reason in (await card("e001", "creer_demande_conges", **args)).error
    assert reason in (await use("e001", "creer_demande_conges", **args)).error
    assert await adays_left("E001") == (18, 3)


async def test_today_is_the_organisation_s(settings, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: datetime.fromisoformat(f"{workday()}T20:00Z"))
    assert (await card("e001", "creer_demande_conges", **booking())).ok
    settings.TIME_ZONE = "Asia/Ulaanbaatar"
    assert "in the past" in (await book()).error


async def test_bookings_at_once_neither_overdraw_nor_overlap():
    apart = [book(first=first, last=first + 2) for first in (0, 7, 14)]
    together = [book(user, employee="E002") for user in ("e002", "e004")]
    await asyncio.gather(*apart, *together)
    assert (await adays_left("E001"), await adays_left("E002")) == ((18, 1), (7, 6))
    assert await LeaveRequest.objects.acount() == 2


async def test_the_card_names_whom_it_is_for_in_the_user_s_language():
    text = (await card("e004", "creer_demande_conges", **booking())).result
    assert text.startswith("Book 3 days of RTT for Camille Martin (E001), from Sept. ")
    assert "septembre" in (await card("e004", "creer_demande_conges", "fr", **booking())).result


async def test_cancelling_credits_once_and_frees_the_dates():
    pk = (await book()).result["demande_id"]
    assert "No such request" in (await use("e002", "annuler_demande", demande_id=pk)).error
    assert "Cancel 3 days" in (await card("e001", "annuler_demande", demande_id=pk)).result
    tries = await asyncio.gather(*(use("e001", "annuler_demande", demande_id=pk) for _ in "1234"))
    assert [each.result["statut"] for each in tries if each.ok] == ["annulee"]
    assert all("already cancelled" in each.error for each in tries if not each.ok)
    assert await adays_left("E001") == (18, 4)
    assert (await book()).ok


async def test_leave_that_has_started_cannot_be_cancelled():
    pk = (await book()).result["demande_id"]
    await LeaveRequest.objects.aupdate(start=timezone.localdate())
    assert "has started" in (await use("e001", "annuler_demande", demande_id=pk)).error


async def test_a_mongolian_card_writes_its_dates_year_first():
    asked = booking()
    summary = (await card("e001", "creer_demande_conges", "mn", **asked)).result
    assert f"{asked['date_debut']} – {asked['date_fin']}".replace("-", ".") in summary
