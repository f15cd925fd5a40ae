"""The one way in which checks are saved, from a form, a file or a conversation."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from copy import copy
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
        _drop_stale(old, check)
    check.save()


@transaction.atomic
def merge(new: Sequence[Check], among: QuerySet[Check], *, update: bool = True) -> Counter[str]:
    """Add those that `among` lacks. One with the same question and asker is brought up to date.

    Each of `new` ends with the id of the check that stands for it.
    """
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('assistant.checks'))")
    wanted = {(_identity(check), _expected(check)): check for check in new}
    same: dict[Any, int] = {}
    spare: defaultdict[Any, deque[int]] = defaultdict(deque)
    for check in among.defer("vector"):
        if (key := (_identity(check), _expected(check))) in wanted:
            same.setdefault(key, check.pk)
        else:
            spare[key[0]].append(check.pk)
    added, changed = [], {}
    for key, check in wanted.items():
        others = spare[key[0]]
        if key in same or (others and not update):
            check.pk = same.get(key) or others[0]
        elif others:
            check.pk = others.popleft()
            changed[check.pk] = check
        else:
            added.append(check)
    _expect(changed)
    Check.objects.bulk_create(added)
    jobs.schedule()
    unchanged = len(wanted) - len(added) - len(changed)
    return Counter(added=len(added), updated=len(changed), unchanged=unchanged)


def _expect(new: dict[int, Check]) -> None:
    """Give stored checks, by id, what these expect."""
    checks = list(Check.objects.filter(pk__in=new).select_for_update(no_key=True))
    for check in checks:
        old = copy(check)
        for name in EXPECTED:
            setattr(check, name, getattr(new[check.pk], name))
        _drop_stale(old, check)
    # An upsert of the locked rows: `bulk_update` builds an expression for every cell.
    fields = [*EXPECTED, "searched", "found", "lost", "sample", "edited_at"]
    Check.objects.bulk_create(
        checks, update_conflicts=True, unique_fields=["id"], update_fields=fields
    )


def _drop_stale(old: Check, check: Check) -> None:
    same = _identity(old) == _identity(check)
    if not same or _sought(old) != _sought(check):
        check.searched, check.found, check.lost = "", None, False
    check.sample = check.sample and same and _expected(old) == _expected(check)


def _identity(check: Check) -> tuple[Any, ...]:
    return _as_exported(check.question), *_asker(check), check.assistant_id, check.lang


def _expected(check: Check) -> tuple[str, ...]:
    return tuple(_as_exported(getattr(check, name)) for name in EXPECTED)


def _sought(check: Check) -> str:
    return check.source or check.contains if judging.needs_search(check) else ""


def _as_exported(value: object) -> str:
    """A spreadsheet changes a bullet, and a browser a line end: neither makes another check."""
    return " ".join(spreadsheet.text([[str(value).replace("\r\n", "\n").strip()]]).split())
