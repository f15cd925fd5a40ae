"""Parloir's settings, with each query counted as one byte of a file."""

import os
import sys

from django.db.backends.signals import connection_created
from django.dispatch import receiver

from config.settings import *  # noqa: F403

_name = "worker.queries" if "work" in sys.argv else "server.queries"
_tally = os.open(f"{os.environ['PARLOIR_HOME']}/{_name}", os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def _count(execute, *query):
    os.write(_tally, b".")
    return execute(*query)


@receiver(connection_created)
def _watch(connection, **kwargs):
    if _count not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _count)
