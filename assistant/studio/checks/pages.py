"""The pages of a run: its likely cost, its progress, then its report."""

from itertools import starmap
from typing import Any, cast
from uuid import UUID

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from assistant.chat import prices
from assistant.models import Check, CheckResult, CheckRun
from assistant.studio.checks import jobs, judging, report, runs
from assistant.studio.checks.asking import Outcome
from assistant.studio.checks.estimate import estimate
from assistant.studio.checks.forms import RunForm
from assistant.studio.checks.report import Totals
from prompts.models import Prompt

ROWS_A_PAGE = 30


def page(request: HttpRequest, name: str, title: str, **context: Any) -> HttpResponse:
    context |= admin.site.each_context(request) | {"title": title, "opts": Check._meta}
    return TemplateResponse(request, f"studio/checks/{name}.html", context)


def start(request: HttpRequest, data: Any = None) -> HttpResponse:
    user = cast(User, request.user)
    form = RunForm(user, data or request.POST)
    if not (user.has_perms([runs.PERMISSION, "assistant.view_check"]) and form.allowed):
        raise PermissionDenied
    if not form.is_valid():
        return page(request, "start", _("Run the checks"), form=form.again())
    checks, draft, values = form.chosen(), form.draft(), form.cleaned_data
    if values["model"] != values["estimated"]:
        messages.warning(
            request,
            _("The likely cost has changed with the model. Press the button again to start."),
        )
    elif checks and values["key"]:
        if run := runs.start(values["key"], user, checks, draft):
            jobs.schedule()
            return redirect("admin:assistant_check_run", run.pk)
        messages.warning(request, _("Your last run has not ended. Wait for it, or stop it."))
    return page(
        request,
        "start",
        _("Run the checks"),
        form=form.again(),
        estimate=estimate(checks, draft),
        layers=_named(draft.layers),
        under_way=CheckRun.objects.filter(user=user, ended_at=None).first(),
    )


def show(request: HttpRequest, key: UUID) -> HttpResponse:
    """With `part`, only what changes while it runs."""
    if not request.user.has_perm("assistant.view_check"):
        raise PermissionDenied
    run = get_object_or_404(CheckRun.objects.select_related("user"), pk=key)
    context = _report(request, run) if run.ended_at else _progress(request, run)
    if request.user.has_perm("prompts.view_prompt"):
        context["layers"] = _named(run.layers)
    context |= {"run": run, "may_stop": _may_stop(request, run)}
    return page(request, "report" if "part" in request.GET else "run", _("Results"), **context)


@require_POST
def stop(request: HttpRequest, key: UUID) -> HttpResponse:
    if not _may_stop(request, run := get_object_or_404(CheckRun, pk=key)):
        raise PermissionDenied
    runs.end(run)
    return redirect("admin:assistant_check_run", run.pk)


def _may_stop(request: HttpRequest, run: CheckRun) -> bool:
    return request.user.is_superuser or request.user.pk == run.user_id


def _named(layers: Any) -> list[tuple[str, str]]:
    return [(str(Prompt.Layer(layer).label), text) for layer, text in layers.items()]


def _progress(request: HttpRequest, run: CheckRun) -> dict[str, Any]:
    results = CheckResult.objects.shown_to(request.user).filter(run=run)
    outcomes = list(results.values_list("outcome", flat=True))
    return {"total": len(outcomes), "done": len(outcomes) - outcomes.count(Outcome.WAITING)}


def _report(request: HttpRequest, run: CheckRun) -> dict[str, Any]:
    rows = report.rows_of(run, request.user)
    labels = [_("Live version"), _("Draft")] if run.compares else [_("Last run"), _("This run")]
    totals = [(labels[1], Totals.of([row.after for row in rows]))]
    if run.compares:
        totals.insert(0, (labels[0], Totals.of([row.before for row in rows if row.before])))
    shown = Paginator(rows, ROWS_A_PAGE).get_page(request.GET.get("page"))
    listed = []
    for row in report.with_answers(list(shown), request.user):
        sides = [
            (
                label,
                result,
                [*starmap(judging.sentence, result.reasons)],
                prices.dollars(result.cost),
            )
            for label, result in zip(labels, (row.before, row.after), strict=True)
            if result
        ]
        listed.append((row, sides, sides[-1][2]))
    changes = [row.change for row in rows]
    return {
        "totals": totals,
        "compared": any(row.compared for row in rows),
        "broke": changes.count(report.BROKE),
        "mended": changes.count(report.MENDED),
        "page": shown,
        "rows": listed,
    }
