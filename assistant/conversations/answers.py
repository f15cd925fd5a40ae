"""Admin's search of all answers, and the job that indexes visitors' so that saving need not."""

from datetime import timedelta
from uuid import UUID

from django.db import connection
from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet
from django.utils import timezone
from procrastinate.contrib.django import app

from assistant.conversations import search
from assistant.models import Status, Turn, Wording, words

# How many of the latest turns each step reaches. Common words have enough matches after the first.
REACH = (4000, 32_000, 2**62)
BATCH, A_RUN = 200, 20_000
LONGEST_ANSWER = timedelta(hours=1)
UNINDEXED = ~Exists(Wording.objects.filter(turn=OuterRef("pk")))
# The locks keep out a deletion, and never a save. What is being deleted is skipped.
INDEX = f"""
    INSERT INTO assistant_wording (turn_id, owner, words)
    SELECT NEW.id, coalesce(user_id, 0), {words.OF_NEW}
    FROM assistant_turn AS NEW JOIN assistant_conversation c ON c.id = conversation_id
    WHERE NEW.id = ANY (%s) FOR KEY SHARE SKIP LOCKED
    ON CONFLICT DO NOTHING
"""


def holding(turns: QuerySet[Turn], typed: list[str], most: int) -> list[UUID]:
    """The conversations of the latest `most` turns that hold every word, or its beginning."""
    if not (wanted := search.words_of(" ".join(typed))):
        return []
    last = Turn.objects.aggregate(last=Max("pk"))["last"] or 0
    # Not by the bare id, or PostgreSQL would walk every row in that order to find a rare word.
    latest = turns.order_by((F("pk") + 0).desc()).values_list("conversation", flat=True)
    fresh = Turn.objects.filter(UNINDEXED, pk__gt=last - REACH[0]).values_list("pk", flat=True)
    as_typed = [Q(reply__icontains=word) for word in typed]
    found, top = list(latest.filter(*as_typed, pk__in=list(fresh))[:most]), last
    for reach in REACH:
        if len(found) < most and top > 0:
            step = Q(pk__gt=last - reach, pk__lte=top)
            matches = Wording.objects.filter(step, words=search.all_of(wanted)).values("pk")
            found += latest.filter(step, pk__in=matches)[: most - len(found)]
        top = last - reach
    return found


@app.periodic(cron="* * * * *")
@app.task(name="assistant.index_answers", queueing_lock="index_answers")
def index_answers(timestamp: int = 0) -> None:
    """The latest first. A turn reads as stopped while its answer is being written."""
    lacking = Turn.objects.filter(UNINDEXED).order_by((F("pk") + 0).desc())
    keys = list(lacking.values_list("pk", flat=True)[:A_RUN])
    ended = Turn.objects.exclude(
        status=Status.STOPPED, created_at__gt=timezone.now() - LONGEST_ANSWER
    )
    for start in range(0, len(keys), BATCH):
        batch = ended.filter(pk__in=keys[start : start + BATCH]).values_list("pk", flat=True)
        with connection.cursor() as cursor:
            cursor.execute(INDEX, [list(batch)])
