"""Keeps the month's cost where the caps' query finds it, and warns as it nears the budget."""

import logging
from collections.abc import Iterator
from datetime import date

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from procrastinate.contrib.django import app

from assistant.chat.prices import dollars
from assistant.handoff import mail
from assistant.handoff.team import BACKEND
from assistant.insights.charts import percent
from assistant.insights.costs.figures import Statement
from assistant.models import Month

logger = logging.getLogger(__name__)

WARNING_PERCENT = 80


@app.periodic(cron="* * * * *")
@app.task(name="assistant.watch_budget")
def watch(timestamp: int = 0) -> None:
    if not settings.PARLOIR_MONTHLY_BUDGET:
        return
    first_day = timezone.localdate().replace(day=1)
    statement = Statement(first_day)
    latest = {"cost": statement.total.amount, "summed_at": timezone.now()}
    Month.objects.update_or_create(first_day=first_day, defaults=latest)
    if _used(statement) >= WARNING_PERCENT and (to := _addresses()):
        _warn(first_day, statement, to)


def standing(statement: Statement) -> str:
    """Of the whole site's statement for this month, like `warnings`. Empty without a budget."""
    if not (budget := settings.PARLOIR_MONTHLY_BUDGET):
        return ""
    values = {"share": percent(_used(statement)), "budget": dollars(budget)}
    return _("%(share)s of this month's budget of %(budget)s is spent.") % values


def warnings(statement: Statement) -> Iterator[str]:
    if not settings.PARLOIR_MONTHLY_BUDGET:
        return
    if _used(statement) >= WARNING_PERCENT:
        effect = _("Once it is all spent, no model is called until the next month.")
        remedy = _("To raise it, set %(setting)s.") % {"setting": "PARLOIR_MONTHLY_BUDGET"}
        yield f"{standing(statement)} {effect} {remedy}"
    if models := ", ".join(statement.unpriced):
        yield _("The budget leaves out these models, which have no price: %s.") % models
    if not _addresses():
        yield _("Nobody can be warned by e-mail. Set EMAIL_URL, and give a superuser an address.")


def _used(statement: Statement) -> float:
    return float(100 * statement.total.amount / settings.PARLOIR_MONTHLY_BUDGET)


def _addresses() -> list[str]:
    if not settings.EMAIL_URL:
        return []
    people = User.objects.with_perm("assistant.change_price", backend=BACKEND).exclude(email="")
    return sorted({*people.filter(is_staff=True).values_list("email", flat=True)})


def _warn(first_day: date, statement: Statement, to: list[str]) -> None:
    month, budget = Month.objects.filter(first_day=first_day), settings.PARLOIR_MONTHLY_BUDGET
    # Claimed before sending, so that two workers send one e-mail between them.
    if not month.exclude(warned_of=budget).update(warned_of=budget):
        return
    try:
        with translation.override(settings.LANGUAGE_CODE):
            page = mail.link("admin:assistant_usage_changelist")
            mail.send(standing(statement), [*warnings(statement), page], to)
    except Exception:  # the next minute tries again
        month.update(warned_of=0)
        logger.exception("The budget's e-mail was not sent.")
