"""What the user is asked to confirm. An impossible request is refused here, before any card."""

from datetime import date

from django.utils.formats import date_format
from django.utils.translation import ngettext

from assistant.contrib.hr import leave
from assistant.contrib.hr.models import LeaveRequest
from assistant.tools import ToolContext


def booking(
    ctx: ToolContext, employe_id: str, type_conge: str, date_debut: date, date_fin: date
) -> str:
    request = leave.draft(leave.balance_of(employe_id), type_conge, date_debut, date_fin)
    return ngettext(
        "Book %(days)d day of %(kind)s for %(name)s, from %(start)s to %(end)s",
        "Book %(days)d days of %(kind)s for %(name)s, from %(start)s to %(end)s",
        request.days,
    ) % _facts(request)


def cancellation(ctx: ToolContext, demande_id: int) -> str:
    request = leave.cancellable(demande_id)
    return ngettext(
        "Cancel %(days)d day of %(kind)s for %(name)s, from %(start)s to %(end)s",
        "Cancel %(days)d days of %(kind)s for %(name)s, from %(start)s to %(end)s",
        request.days,
    ) % _facts(request)


def _facts(request: LeaveRequest) -> dict[str, object]:
    return {
        "days": request.days,
        "kind": request.get_kind_display(),
        "name": str(request.employee),  # with the id: two reports may share a name
        "start": date_format(request.start),
        "end": date_format(request.end),
    }
