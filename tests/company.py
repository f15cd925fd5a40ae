"""The fictional employees, and calling tools as one of them."""

from datetime import date, timedelta

from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.test import override_settings

from assistant.contrib.hr import sample
from assistant.contrib.hr.models import Balance
from assistant.tools import ToolContext, registry, runner


@override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"])
def hire():
    """Load them with cheap passwords, which a real server would not accept: use tokens there."""
    sample.load()


def context(username, lang="en"):
    return ToolContext(User.objects.get(username=username), lang)


acontext = sync_to_async(context)


async def use(username, tool, /, **args):
    return await runner.run(registry.tools[tool], args, await acontext(username))


def days_left(employee):
    return Balance.objects.values_list("conges_payes", "rtt").get(pk=employee)


adays_left = sync_to_async(days_left)


def workday(offset=0):
    """Days from a Monday of next year that starts three weeks with no French public holiday."""
    september = date(date.today().year + 1, 9, 8)
    return (september + timedelta(offset - september.weekday())).isoformat()


def booking(first=0, last=2, kind="rtt", employee="E001"):
    return {
        "employe_id": employee,
        "type_conge": kind,
        "date_debut": workday(first),
        "date_fin": workday(last),
    }


def results_in(request):
    """The tool results in the last content of a request to the model."""
    parts = request["contents"][-1]["parts"]
    responses = [
        part["functionResponse"]["response"] for part in parts if "functionResponse" in part
    ]
    return [response.get("output", response) for response in responses]
