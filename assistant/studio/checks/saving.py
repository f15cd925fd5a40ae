"""The one way in which checks are saved, from a form, a file or a conversation."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from assistant.conversations import spreadsheet
from assistant.models import Check
from assistant.studio.checks import jobs, judging

EXPECTED = ("contains", "never", "source", "tool", "declines")
_asker = attrgetter("asker", "group_id", "user_id")


@transaction.atomic
def save(check: Check) -> None:
    """An edit drops what no longer describes the check, and shows nothing to more people."""
    if old := Check.objects.filter(pk=check.pk).select_for_update(no_key=True).first():
        if _identity(old) != _identity(check):  # its phrases may quote what its last asker read
            drawn = old.results.values_list("origins", flat=True)
            check.origins = sorted({*old.origins}.union(*drawn))
        if old.question != check.question:
            old.results.all().delete()
            check.vector, check.vector_model = b"", ""
        if (_identity(old), _sought(old)) != (_identity(check), _sought(check)):
            check.searched, check.found, check.lost = "", None, False
        check.sample &= (_identity(old), _expected(old)) == (_identity(check), _expected(check))
    check.save()


@transaction.atomic
def merge(new: Sequence[Check], among: QuerySet[Check], *, update: bool = True) -> Counter[str]:
    """Add those that `among` lacks. One with the same question and asker is brought up to date.

    Each of `new` ends with the id of the check that stands for it.
    """
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('assistant.checks'))")
    stored = defaultdict(list)
    for check in among.all():
        stored[_identity(check)].append(check)
    wanted = {(_identity(check), _expected(check)): check for check in new}
    counts: Counter[str] = Counter()
    added = []
    for (identity, expected), check in wanted.items():
        same = [each for each in stored[identity] if _expected(each) == expected]
        spare = [each for each in stored[identity] if (identity, _expected(each)) not in wanted]
        if same or (spare and not update):
            check.pk = (same or spare)[0].pk
            counts["unchanged"] += 1
        elif spare:
            for name in EXPECTED:
                setattr(spare[0], name, getattr(check, name))
            save(spare[0])
            check.pk = spare[0].pk
            counts["updated"] += 1
        else:
            added.append(check)
    counts["added"] = len(Check.objects.bulk_create(added))
    jobs.schedule()
    return counts


def _identity(check: Check) -> tuple[Any, ...]:
    return _as_exported(check.question), *_asker(check), check.assistant_id, check.lang


def _expected(check: Check) -> tuple[str, ...]:
    return tuple(_as_exported(getattr(check, name)) for name in EXPECTED)


def _sought(check: Check) -> str:
    return check.source or check.contains if judging.needs_search(check) else ""


def _as_exported(value: object) -> str:
    """A spreadsheet changes a bullet, and a browser a line end: neither makes another check."""
    return " ".join(spreadsheet.text([[str(value).replace("\r\n", "\n").strip()]]).split())
