"""The HR tools. They keep the French names that their users know."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from django.contrib.auth.models import User
from django.db.models import Q
from django.db.models.functions import Length
from pydantic import Field

from assistant.contrib.hr import cards, leave
from assistant.contrib.hr.models import Employee, Kind, LeaveRequest
from assistant.contrib.hr.names import fold
from assistant.tools import ToolContext, ToolError, about_user, tool

MAX_EMPLOYEES = 20
MAX_REQUESTS = 100


def is_employee(user: User) -> bool:
    return hasattr(user, "employee") and user.employee.active


@about_user
def identity(user: User) -> str | None:
    if not is_employee(user):
        return None
    return f"The user is the employee {user.employee.name}, employe_id {user.employee.pk}."


@tool(available=is_employee)
def chercher_employe(
    ctx: ToolContext, nom: Annotated[str, Field(max_length=200)]
) -> dict[str, object]:
    """Find employees by name, whole or in part, and give their employe_id and department."""
    if not (words := fold(nom).split()):
        raise ToolError("Give at least part of a name.")
    named = Q(*(("search_words__contains", word) for word in words)) | Q(pk=nom.strip().upper())
    # Shortest first, so that an exact name is never cut off by longer ones that contain it.
    found = Employee.objects.filter(named, active=True).order_by(Length("search_words"), "pk")
    rows = found.values_list("pk", "name", "service")[: MAX_EMPLOYEES + 1]
    people = [{"employe_id": pk, "nom": name, "service": service} for pk, name, service in rows]
    return _listing("resultats", people, MAX_EMPLOYEES)


@tool(available=is_employee)
def consulter_solde(ctx: ToolContext, employe_id: str) -> dict[str, object]:
    """Give the days of paid leave (conges_payes) and RTT that an employee has left."""
    balance = leave.balance_of(employe_id)
    return {
        "employe_id": balance.pk,
        **{kind: _number(getattr(balance, kind)) for kind in Kind.values},
    }


@tool(available=is_employee)
def lister_demandes(ctx: ToolContext, employe_id: str) -> dict[str, object]:
    """List an employee's leave requests, latest first."""
    # The balance comes first so that hidden requests are refused, not reported as "none".
    requests = LeaveRequest.objects.filter(employee=leave.balance_of(employe_id).pk)
    rows = [_described(request) for request in requests[: MAX_REQUESTS + 1]]
    return _listing("demandes", rows, MAX_REQUESTS)


@tool(available=is_employee, confirm=cards.booking)
def creer_demande_conges(
    ctx: ToolContext,
    employe_id: str,
    type_conge: Literal["conges_payes", "rtt"],
    date_debut: date,
    date_fin: date,
) -> dict[str, object]:
    """Request leave for the user or one of their direct reports. Both dates are included."""
    return _described(leave.book(employe_id, type_conge, date_debut, date_fin))


@tool(available=is_employee, confirm=cards.cancellation)
def annuler_demande(ctx: ToolContext, demande_id: int) -> dict[str, object]:
    """Cancel a leave request that has not started. lister_demandes gives its demande_id."""
    return _described(leave.cancel(demande_id))


def _number(days: Decimal) -> int | float:
    return float(days) if days % 1 else int(days)


def _described(request: LeaveRequest) -> dict[str, object]:
    return {
        "demande_id": request.pk,
        "employe_id": request.employee_id,
        "type_conge": request.kind,
        "date_debut": request.start,
        "date_fin": request.end,
        "jours": request.days,
        "statut": request.status,
    }


def _listing(key: str, rows: list[Any], limit: int) -> dict[str, object]:
    if len(rows) > limit:
        return {key: rows[:limit], "note": f"Only the first {limit} are shown."}
    return {key: rows}
