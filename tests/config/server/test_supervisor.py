"""A real job worker under the supervisor, which is given less patience."""

import signal
import sys
import time

import psutil
import pytest
from django.db import connection, transaction
from prometheus_client import REGISTRY

from config.database import schema
from config.server import supervisor
from tests.servers import eventually

PATIENCE = 2.5


def workers():
    return [each for each in psutil.Process().children() if "work" in each.cmdline()]


def freezes():
    return REGISTRY.get_sample_value("parloir_worker_restarts_total", {"reason": "frozen"})


@pytest.fixture
def supervised(db, server_env, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", server_env["DATABASE_URL"])
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "config.settings")
    monkeypatch.setattr(supervisor, "FROZEN_SECONDS", PATIENCE)
    with supervisor.supervised():
        yield
    assert not workers()


def test_a_frozen_worker_is_replaced_and_one_that_only_waits_is_not(supervised, caplog):
    before, waiting = freezes(), "SELECT FROM pg_locks WHERE NOT granted"
    with transaction.atomic(), connection.cursor() as cursor, schema.connect() as other:
        tables = connection.introspection.table_names()
        cursor.execute("LOCK " + ",".join(name for name in tables if "session" in name))
        other.execute(
            "INSERT INTO procrastinate_jobs (queue_name, task_name, args) VALUES (%s, %s, %s)",
            ["default", "config.clear_sessions", '{"timestamp": 0}'],
        )
        eventually(lambda: other.execute(waiting).rowcount, 40)  # a long job
        [worker] = workers()
        cursor.execute("LOCK procrastinate_jobs, procrastinate_workers")  # a database that hangs
        time.sleep(PATIENCE + 1.5)
        assert workers() == [worker]

    worker.send_signal(signal.SIGSTOP)
    eventually(lambda: not worker.is_running() and workers())
    assert freezes() == before + 1
    assert "The job worker is frozen" in caplog.text


def test_a_start_that_fails_is_tried_again(monkeypatch, caplog):
    monkeypatch.setenv("DATABASE_URL", "postgres://unused")
    monkeypatch.setattr(sys, "executable", "/dev/null/python")
    with supervisor.supervised():
        eventually(lambda: caplog.text.count("A restart failed") == 2)
