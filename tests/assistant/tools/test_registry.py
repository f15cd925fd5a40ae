"""Which tools a user is offered, and what is said about the user."""

import asyncio
import threading
from datetime import datetime, timedelta

import pytest
from django.contrib.auth.models import Group, User

from assistant.contrib.hr.models import Balance
from assistant.tools import about_user, jobs, offers, tool
from tests.clients import CHAT, abearer
from tests.company import acontext, use
from tests.servers import eventually


async def offer(username):
    return await offers.offer((await acontext(username)).user)


async def test_available_may_ask_about_groups(run):
    @tool(available=lambda user: user.groups.filter(name="Buyers").exists())
    def buy(ctx):
        """Buy."""

    buyers, _ = await Group.objects.aget_or_create(name="Buyers")
    await buyers.user_set.aadd((await acontext("e001")).user)
    assert "buy" in (await offer("e001")).tools
    assert "buy" not in (await offer("e002")).tools


async def test_a_failing_predicate_hides_only_its_own_tool(run):
    @tool(available=lambda user: 1 / 0)
    def buy(ctx):
        """Buy."""

    offered = (await offer("e001")).tools
    assert "buy" not in offered and "consulter_solde" in offered


async def test_what_is_said_about_the_user_passes_row_security(run):
    about_user(lambda user: f"Users: {User.objects.count()}")
    about_user(lambda user: f"Balances: {Balance.objects.count()}")
    assert (await offer("e001")).identity.splitlines() == [
        "The user is the employee Camille Martin, employe_id E001.",
        "Balances: 1",
    ]
    assert await Balance.objects.acount() == 5


@pytest.mark.parametrize("kind", ["about_user", "available"])
async def test_a_stalled_hook_holds_up_nobody_for_long(
    run, staff, ask_as_visitor, kind, monkeypatch
):
    monkeypatch.setattr(offers, "TIMEOUT", 0.5)
    release = threading.Event()

    def stalls(user):
        release.wait(20)

    def buy(ctx):
        """Buy."""

    about_user(stalls) if kind == "about_user" else tool(available=stalls)(buy)
    users = [await abearer(f"e00{n}") for n in (1, 2, 3, 4)]
    asked = [staff.post(CHAT, json={"message": "Hi"}, headers=user) for user in users]
    async with asyncio.timeout(10):
        answers = await asyncio.gather(*asked, ask_as_visitor("Hi"), staff.get("/healthz"))
    assert all(answer.is_success for answer in answers[:4])
    release.set()
    eventually(lambda: not jobs.hung.total())


async def test_the_clock_keeps_the_organisation_s_zone(run, settings):
    settings.TIME_ZONE = "Asia/Ulaanbaatar"
    now = (await use("e001", "get_server_time")).result
    assert datetime.fromisoformat(now["datetime"]).utcoffset() == timedelta(hours=8)
    assert now["time_zone"] == "Asia/Ulaanbaatar"
