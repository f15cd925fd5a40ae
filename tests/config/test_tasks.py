"""Jobs whose worker died are retried."""

import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from procrastinate.contrib.django.models import ProcrastinateJob

from config import tasks


@pytest.mark.parametrize(("attempts", "outcome"), [(0, "todo"), (tasks.ATTEMPTS, "failed")])
def test_job_whose_worker_died_is_retried_but_not_for_ever(db, attempts, outcome):
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO procrastinate_jobs (queue_name, task_name, status, attempts, lock) "
            "VALUES ('default', 'stalled', 'doing', %s, %s) RETURNING id",
            [attempts, outcome],
        )
        [job] = cursor.fetchone()
    async_to_sync(tasks.retry_stalled.func)(0)
    assert ProcrastinateJob.objects.get(pk=job).status == outcome
