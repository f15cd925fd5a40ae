"""The worker's part: runs, then the search halves. No server that answers users does either."""

from contextlib import suppress

from django.db import transaction
from procrastinate.contrib.django import app
from procrastinate.exceptions import AlreadyEnqueued

from assistant.database import visit
from assistant.studio.checks import runs, watching


def schedule() -> None:
    """Have the worker look now, once this transaction commits."""

    def defer() -> None:
        with suppress(AlreadyEnqueued):
            attend.defer()

    transaction.on_commit(defer)


# With the lock, checks take one place among the jobs of all replicas, and none is asked twice.
@app.periodic(cron="* * * * * */30")
@app.task(name="assistant.checks", lock="checks", queueing_lock="checks")
async def attend(timestamp: int = 0) -> None:
    await runs.perform()
    await watching.look()
    await visit(runs.forget)
