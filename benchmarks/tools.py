"""What a tool call costs beside its bare query, and how an import of employees scales.

Run: python -m benchmarks.tools
"""

import asyncio
import time

from benchmarks import throwaway  # noqa: F401

# isort: split
from django.core.management import call_command
from django.db import connection, transaction

from assistant.contrib.hr import sample
from assistant.contrib.hr.onboarding.plan import Plan
from assistant.database import visit
from assistant.tools import registry, runner, spreadsheet_rows
from config.database import postgres
from tests.company import context

CALLS = 300


async def cost(call):
    """Milliseconds of this process's CPU, and of the clock, for one call."""
    await call()
    cpu, clock = time.process_time(), time.perf_counter()
    for _ in range(CALLS):
        await call()
    return [
        1000 * spent / CALLS for spent in (time.process_time() - cpu, time.perf_counter() - clock)
    ]


async def compare(ctx, name, **args):
    tool = registry.tools[name]
    assert (await runner.run(tool, args, ctx)).ok
    bare = await cost(lambda: visit(tool.function, ctx, **args))
    full = await cost(lambda: runner.run(tool, args, ctx))
    print(
        f"  {name}: {full[0]:.2f} ms of CPU ({full[0] / bare[0]:.2f}× the bare function), "
        f"{full[1]:.2f} ms in all ({full[1] / bare[1]:.2f}×)"
    )


@transaction.atomic
def onboard(size):
    rows = "".join(
        f"S{size}-{n},Person {n},{n}@{size}.example,S{size}-0,25\n" for n in range(1, size)
    )
    text = f"id,name,email,manager,conges_payes\nS{size}-0,Head,,,25\n{rows}"
    started = time.perf_counter()
    Plan(spreadsheet_rows(text.encode()), set_balances=False, deactivate_missing=False).save()
    print(f"Importing {size} employees: {time.perf_counter() - started:.2f} s")


with postgres.running():
    call_command("migrate", verbosity=0)
    sample.load()
    for size in (500, 5000):
        onboard(size)
        connection.cursor().execute("ANALYZE")
        asyncio.run(compare(context("e004"), "chercher_employe", nom="Camille Martin"))
        asyncio.run(compare(context("e004"), "consulter_solde", employe_id="E001"))
