"""Periodic housekeeping: jobs whose worker died, and what has expired."""

from django.core.management import call_command
from procrastinate.contrib.django import app
from procrastinate.exceptions import UniqueViolation
from procrastinate.jobs import Status

ATTEMPTS = 5  # a job that kills its worker must not do so for ever


@app.periodic(cron="* * * * * */20")
@app.task(name="config.retry_stalled")
async def retry_stalled(timestamp: int) -> None:
    jobs = app.job_manager
    for job in await jobs.get_stalled_jobs():
        try:
            if job.attempts < ATTEMPTS:
                await jobs.retry_job(job)
                continue
        except UniqueViolation:  # the same job is already waiting
            pass
        await jobs.finish_job(job, Status.FAILED, delete_job=False)


@app.periodic(cron="17 3 * * *")
@app.task(name="config.forget_failed_jobs")
async def forget_failed_jobs(timestamp: int) -> None:
    await app.job_manager.delete_old_jobs(7 * 24, include_failed=True, include_aborted=True)


@app.periodic(cron="19 3 * * *")
@app.task(name="config.clear_sessions")
def clear_sessions(timestamp: int) -> None:
    call_command("clearsessions")
