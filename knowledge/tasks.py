"""Indexing as a background job."""

import time

from procrastinate.contrib.django import app

from knowledge.embedding.indexing import run_batches, schedule
from knowledge.sources.upload import import_uploads as import_uploads

_TURN_SECONDS = 10


# The sweep finds the backlog at start, rows written by SQL, and what an outage left behind.
@app.periodic(cron="* * * * * */15")
@app.task(name="knowledge.embed")
def embed(timestamp: int = 0) -> None:
    ends = time.monotonic() + _TURN_SECONDS
    for embedded in run_batches(wait=False):
        if embedded and time.monotonic() > ends:
            schedule()  # Other jobs go first.
            return
