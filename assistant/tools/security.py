"""Run a block under the restricted role, as one user, so that PostgreSQL applies row policies."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.db import connection, transaction

from assistant.tools import threads

if TYPE_CHECKING:
    from django.contrib.auth.models import User

# Roles belong to the whole cluster. One for each database user keeps tenants apart.
ROLE_PREFIX = "parloir_tools_"
ROLE = f"('{ROLE_PREFIX}' || session_user)::name"
USER_SETTING = "parloir.user_id"

ENTER = f"""SELECT set_config('role', {ROLE}, true), set_config('{USER_SETTING}', %s, true),
set_config('statement_timeout', %s, true), set_config('transaction_read_only', %s, true)"""
# Deferred constraints are checked now, while their failure is still the tool's.
LEAVE = """SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED;
SET LOCAL ROLE NONE; SET LOCAL statement_timeout TO DEFAULT"""


@contextmanager
def restricted(user: "User", timeout: float, *, write: bool = False) -> Iterator[None]:
    """Every setting is local to the transaction, so the connection goes back to the pool clean."""
    earlier = len(connection.run_on_commit)
    with transaction.atomic():
        with connection.cursor() as cursor:
            milliseconds = math.ceil(timeout * 1000)
            cursor.execute(ENTER, [str(user.pk), str(milliseconds), "off" if write else "on"])
        with threads.confined():
            yield
        if not write:
            transaction.set_rollback(True)  # undoes the settings inside an outer transaction too
            return
        with connection.cursor() as cursor:
            cursor.execute(LEAVE)
        # The block's on_commit hooks are restricted too, and "robust": the commit stands.
        again, hooks = restricted(user, timeout, write=True), connection.run_on_commit
        hooks[earlier:] = [(ids, again(hook), True) for ids, hook, *_ in hooks[earlier:]]
