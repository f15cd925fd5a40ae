"""Each turn is counted once, into tallies and gaps."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction

from assistant.models import Conversation, Digest, Gap, Status, Tally, Turn
from tests.assistant.admin_acts import SOURCE, asked, rate
from tests.servers import eventually
from tests.standin import say


def test_a_turn_is_counted_once_it_ends_in_one_more_statement(db, django_assert_num_queries):
    turn = asked("Parking?", status=Status.STOPPED)
    assert not Digest.objects.exists() and not Tally.objects.exists()
    turn.status, turn.sources = Status.ANSWERED, [SOURCE]
    with transaction.atomic(), django_assert_num_queries(2):
        turn.save()
    turn.sources = []
    turn.save()
    assert Tally.objects.get().questions == Gap.objects.get().asked == 1


async def test_a_rating_sent_during_the_answer_still_counts_after_it(ask, staff, standin):
    standin.script(say(["Wait.", release := threading.Event()]))
    asking = asyncio.create_task(ask("Hours?"))
    await asyncio.to_thread(eventually, lambda: standin.requests)
    turn = await Turn.objects.aget()
    rating = {"conversation": str(turn.conversation_id), "turn": turn.pk, "rating": -1}
    await staff.post("/api/v1/ai/feedback", json=rating)
    release.set()
    await asking
    assert (await Tally.objects.aget()).disliked == (await Gap.objects.aget()).disliked == 1


def test_gaps_have_the_ids_that_the_first_release_gave_them(ana):
    asked("Où se garer ?"), asked("Où se garer ?", ana)
    released = "hashtextextended('ou se garer', staff::int) & ~(1::bigint << 63)"
    assert len(Gap.objects.raw(f"SELECT * FROM assistant_gap WHERE id = {released}")) == 2


def test_deleting_a_user_leaves_their_tallies_and_none_of_their_words(ana):
    asked("Is my raise approved?", ana)
    ana.delete()
    assert not Digest.objects.exists() and not Gap.objects.exists()
    assert Tally.objects.get().questions == 1


def test_counts_hold_while_others_ask_and_delete(db):
    def visit(n):
        turn = asked("Parking?")
        rate(turn, -1)
        if n % 2:
            Conversation.objects.filter(pk=turn.conversation_id).delete()
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(visit, range(40)))
    assert Gap.objects.values_list("asked", "disliked").get() == (20, 20)
    assert sum(Tally.objects.values_list("questions", flat=True)) == 40
