from datetime import datetime, timedelta

from django.contrib.auth.models import Group, User

from assistant.contrib.hr.models import Balance
from assistant.tools import about_user, registry, tool
from tests.company import context, use


def test_available_may_ask_about_groups(run):
    @tool(available=lambda user: user.groups.filter(name="Buyers").exists())
    def buy(ctx):
        """Buy."""

    Group.objects.get_or_create(name="Buyers")[0].user_set.add(context("e001").user)
    assert "buy" in registry.tools_for(context("e001").user)
    assert "buy" not in registry.tools_for(context("e002").user)


def test_a_failing_predicate_hides_only_its_own_tool(run):
    @tool(available=lambda user: 1 / 0)
    def buy(ctx):
        """Buy."""

    offered = registry.tools_for(context("e001").user)
    assert "buy" not in offered and "consulter_solde" in offered


def test_what_is_said_about_the_user_passes_row_security(run):
    about_user(lambda user: f"Users: {User.objects.count()}")
    about_user(lambda user: f"Balances: {Balance.objects.count()}")
    assert registry.describe(context("e001").user).splitlines() == [
        "The user is the employee Camille Martin, employe_id E001.",
        "Balances: 1",
    ]
    assert Balance.objects.count() == 5


async def test_the_clock_keeps_the_organisation_s_zone(run, settings):
    settings.TIME_ZONE = "Asia/Ulaanbaatar"
    now = (await use("e001", "get_server_time")).result
    assert datetime.fromisoformat(now["datetime"]).utcoffset() == timedelta(hours=8)
    assert now["time_zone"] == "Asia/Ulaanbaatar"
