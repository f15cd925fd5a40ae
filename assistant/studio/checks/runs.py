"""A run from admin: its results wait as rows, so that a worker can take it up where one died."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from assistant.conversations import retention
from assistant.database import visit
from assistant.models import Check, CheckResult, CheckRun
from assistant.studio.checks import asking
from assistant.studio.checks.asking import LIVE, Draft, Outcome
from assistant.studio.checks.judging import Reason

PERMISSION = "assistant.run_check"
ATTEMPTS = 5  # a run that kills its worker must not do so for ever
KEPT_RUNS = 10  # of each user's, besides those that hold a check's last verdicts
ABANDONED = timedelta(days=1)  # by then, nobody expects to be charged for it
WRITTEN = ("asker", "group_id", "user_id", "origins", "outcome", "reasons", "answer")


@transaction.atomic
def start(key: UUID, user: User, checks: Sequence[Check], draft: Draft) -> CheckRun | None:
    """None if another run of this user's has not ended."""
    list(User.objects.filter(pk=user.pk).select_for_update(no_key=True).values("pk"))
    if run := CheckRun.objects.filter(pk=key).first():
        return run
    if CheckRun.objects.filter(user=user, ended_at=None).exists():
        return None
    run = CheckRun.objects.create(pk=key, user=user, layers=draft.layers, model=draft.model)
    results = []
    for check in checks:
        for drafted in [False, True] if draft else [False]:
            results.append(result := asking.blank(check))
            result.run, result.subject, result.drafted = run, check, drafted
    CheckResult.objects.bulk_create(results)
    return run


@transaction.atomic
def end(run: CheckRun) -> None:
    """What still waits is not run."""
    _waiting(run).update(outcome=Outcome.NOT_RUN, reasons=[(Reason.STOPPED, "")])
    CheckRun.objects.filter(pk=run.pk, ended_at=None).update(ended_at=timezone.now())


async def perform() -> None:
    """Every run that has not ended, oldest first."""
    while taken := await visit(_take):
        run, keys = taken
        await asking.each_of(keys, partial(_perform, run))
        await visit(end, run)


def _take() -> tuple[CheckRun, list[int]] | None:
    if not (run := CheckRun.objects.filter(ended_at=None).order_by("created_at").first()):
        return None
    CheckRun.objects.filter(pk=run.pk).update(attempts=F("attempts") + 1)
    if run.attempts >= ATTEMPTS or run.created_at < timezone.now() - ABANDONED:
        return run, []
    return run, list(_waiting(run).values_list("pk", flat=True))


async def _perform(run: CheckRun, key: int) -> None:
    if not (loaded := await visit(_load, run, key)):
        return
    check, drafted, user = loaded
    result = await asking.ask(check, Draft(run.layers, run.model) if drafted else LIVE, user)
    written = {name: getattr(result, name) for name in (*WRITTEN, "ms", "tokens", "cost")}
    # Whatever was deleted meanwhile has taken the row with it, or has changed its check.
    row = CheckResult.objects.filter(pk=key, subject__question=check.question)
    row = row.filter(subject__group=check.group_id, subject__user=check.user_id)
    await visit(row.update, **written)


def _load(run: CheckRun, key: int) -> tuple[Check, bool, User] | None:
    """The check as it is now, if whoever started the run may still run it."""
    row = _waiting(run).filter(pk=key)
    if not (result := row.select_related("run__user").first()):
        return None
    if (user := result.run.user) and user.has_perm(PERMISSION):
        checks = Check.objects.shown_to(user).select_related("user", "group").defer("vector")
        if check := checks.filter(pk=result.subject_id).first():
            return check, result.drafted, user
    row.update(outcome=Outcome.NOT_RUN, reasons=[(Reason.CLOSED, "")])
    return None


def _waiting(run: CheckRun) -> QuerySet[CheckResult]:
    return CheckResult.objects.filter(run=run.pk, outcome=Outcome.WAITING)


def forget() -> None:
    """Results hold answers, so they are kept no longer than staff's conversations."""
    ended = CheckRun.objects.exclude(ended_at=None)
    ranked = ended.annotate(rank=Window(RowNumber(), partition_by="user", order_by="-created_at"))
    if old := {*ranked.filter(rank__gt=KEPT_RUNS).values_list("pk", flat=True)}:
        live = CheckResult.objects.judged().filter(drafted=False)
        latest = live.annotate(rank=Window(RowNumber(), partition_by="subject", order_by="-pk"))
        # Two, since the report that holds the last compares it with the one before.
        old -= {*latest.filter(rank__lte=2).values_list("run", flat=True)}
    if kept := retention.period(visitors=False):
        old.update(ended.filter(ended_at__lt=timezone.now() - kept).values_list("pk", flat=True))
    CheckRun.objects.filter(pk__in=old).delete()
