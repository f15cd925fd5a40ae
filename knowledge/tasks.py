"""Background jobs: embedding what is pending, and importing uploaded files."""

import time

from django.db import transaction
from procrastinate import RetryStrategy
from procrastinate.contrib.django import app

from knowledge.embedding.indexing import run_batches
from knowledge.embedding.protocol import embedder
from knowledge.sources.uploads import import_upload

_TURN_SECONDS = 10


def schedule_embedding() -> None:
    """Have the worker embed what is pending, once this transaction commits."""
    if embedder():
        transaction.on_commit(embed.defer)


# The sweep finds the backlog at start, rows written by SQL, and what an outage left behind.
@app.periodic(cron="* * * * * */15")
@app.task(name="knowledge.embed")
def embed(timestamp: int = 0) -> None:
    ends = time.monotonic() + _TURN_SECONDS
    for embedded in run_batches(wait=False):
        if embedded and time.monotonic() > ends:
            schedule_embedding()  # Other jobs go first.
            return


# The lock takes files one at a time, in the order sent: memory stays bounded, and the last wins.
# Retries are for a database that has gone away, which leaves no means to record the failure.
@app.task(name="knowledge.import", lock="upload", retry=RetryStrategy(max_attempts=5, wait=30))
def import_uploads(ids: list[int]) -> None:
    for pk in ids:
        import_upload(pk)
    schedule_embedding()
