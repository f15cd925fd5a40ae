"""A run as one viewer may see it: each check before and after, the worst news first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from django.db.models import F

from assistant.chat import prices
from assistant.models import CheckResult, CheckRun
from assistant.studio.checks import estimate
from assistant.studio.checks.asking import Outcome

BROKE, MENDED = "broke", "mended"
CHANGES: dict[tuple[str, str], str] = {
    (Outcome.PASSED, Outcome.FAILED): BROKE,
    (Outcome.FAILED, Outcome.PASSED): MENDED,
}
VERDICTS = {Outcome.PASSED, Outcome.FAILED}
ORDER = [BROKE, Outcome.FAILED, MENDED, Outcome.NOT_RUN, Outcome.WAITING, Outcome.PASSED]


@dataclass
class Row:
    """The live set-up and the draft; or, with no draft, the last verdict and this run's."""

    before: CheckResult | None
    after: CheckResult

    @property
    def compared(self) -> bool:
        """Without two verdicts, nothing is known to have held."""
        return bool(self.before and {self.before.outcome, self.after.outcome} <= VERDICTS)

    @property
    def change(self) -> str:
        return CHANGES.get((self.before.outcome, self.after.outcome), "") if self.before else ""


@dataclass(frozen=True)
class Totals:
    outcomes: dict[str, int]
    seconds: float  # the median answer's
    cost: float | None

    @property
    def price(self) -> str:
        return prices.dollars(self.cost)

    @classmethod
    def of(cls, results: Sequence[CheckResult]) -> "Totals":
        counts = Counter(each.outcome for each in results)
        times = [each.ms for each in results if each.outcome in VERDICTS]
        return cls(
            {outcome: counts[outcome] for outcome in Outcome.values},
            median(times or [0]) / 1000,
            estimate.total([each.cost for each in results]),
        )


def rows_of(run: CheckRun, viewer: Any) -> list[Row]:
    """Without the answers: `with_answers` adds those of one page."""
    shown = CheckResult.objects.shown_to(viewer).only("subject", "drafted", "outcome", "ms", "cost")
    results = list(shown.filter(run=run))
    if run.compares:
        earlier = [each for each in results if not each.drafted]
    else:
        past = shown.judged().filter(subject__in=run.results.values("subject"), drafted=False)
        # Once a check is edited, an older verdict is on something else.
        past = past.filter(run__created_at__range=(F("subject__edited_at"), run.created_at))
        earlier = list(past.exclude(run=run).order_by("subject_id", "-pk").distinct("subject_id"))
    before = {each.subject_id: each for each in earlier}
    rows = [Row(before.get(r.subject_id), r) for r in results if r.drafted == run.compares]
    return sorted(rows, key=lambda row: ORDER.index(row.change or row.after.outcome))


def with_answers(rows: Sequence[Row], viewer: Any) -> list[Row]:
    keys = [each.pk for row in rows for each in (row.before, row.after) if each]
    shown = CheckResult.objects.shown_to(viewer).select_related("subject", "user", "group")
    whole = shown.defer("subject__vector").in_bulk(keys)
    return [
        Row(whole.get(row.before.pk) if row.before else None, whole[row.after.pk])
        for row in rows
        if row.after.pk in whole
    ]
