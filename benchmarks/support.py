"""Times the inbox, the export and retention, with few stored turns and with many.

python -m benchmarks.support
"""

import asyncio
import resource
import statistics
import time
from functools import partial

from benchmarks import throwaway  # noqa: F401

# isort: split
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from assistant.conversations import retention
from assistant.models import Conversation, Digest, Handoff, ToolCall, Turn
from config.database import postgres, schema

INBOX = "/admin/assistant/handoff/"
PASSAGE = {"n": 1, "title": "Delivery", "url": None, "content": "Parcels arrive soon. " * 30}


def fill(turns: int, user: User) -> None:
    """Four turns a conversation. A tenth are the user's, a tenth handed over, and all are old."""
    for _ in range(turns // 2000):
        made = Conversation.objects.bulk_create(
            Conversation(
                title="Parcel", user=None if n % 10 else user, updated_at="2020-01-01 00:00Z"
            )
            for n in range(500)
        )
        asked = Turn.objects.bulk_create(
            Turn(conversation=each, question="Where is it?", reply="Soon. " * 50, sources=[PASSAGE])
            for each in made * 4
        )
        same = {"staff": False, "sourced": True, "degraded": False, "topic": "where is it"}
        Digest.objects.bulk_create(
            Digest(turn=t, conversation=t.conversation, created_at=t.created_at, **same)
            for t in asked
        )
        ToolCall.objects.bulk_create(ToolCall(turn=t, sensitive=t.pk % 2) for t in asked[::5])
        Handoff.objects.bulk_create(Handoff(conversation=each) for each in made[1::10])
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def get(client: Client, url: str) -> None:
    response = client.get(url, SERVER_NAME="localhost")
    assert response.status_code == 200

    async def drain() -> None:
        async for _chunk in response.streaming_content:
            pass

    if response.streaming:
        asyncio.run(drain())


def milliseconds(job: partial[None], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def measure(turns: int) -> dict[str, float]:
    user, client = User.objects.create_superuser(f"admin-{turns}"), Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    fill(turns, user)
    pages = {
        "inbox": INBOX,
        "inbox, searched": f"{INBOX}?q=nothing",
        "one hand-off": f"{INBOX}{Handoff.objects.latest('pk').pk}/change/",
    }
    times = {name: milliseconds(partial(get, client, url), 9) for name, url in pages.items()}
    times["export"] = milliseconds(partial(get, client, "/me/ai/export"), 1)
    times["retention"] = milliseconds(partial(retention.forget), 1)
    assert not Conversation.objects.filter(user=None).exists()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"Peak memory after {turns:,} turns: {peak} MB")
    return times


if __name__ == "__main__":
    with postgres.running():
        schema.prepare()
        few, many = measure(2000), measure(200_000)
        connection.close()
    for name in few:
        print(f"{name:16} {few[name]:6.0f} ms {many[name]:6.0f} ms  x{many[name] / few[name]:.1f}")
