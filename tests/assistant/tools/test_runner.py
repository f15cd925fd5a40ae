"""Running a tool: threads, transactions and timeouts."""

import asyncio
import sys
import threading
from contextlib import suppress
from types import SimpleNamespace

import httpx
import pytest
from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.db import DatabaseError, connection, transaction
from django.utils.translation import get_language

from assistant.contrib.hr.models import Balance
from assistant.tools import ToolError, jobs, runner
from assistant.tools.definition import Tool
from tests.company import acontext, adays_left
from tests.servers import eventually


def spend(ctx):
    Balance.objects.update(rtt=0)


def ledger(**hooks):
    nothing = dict.fromkeys(["attempt", "lock", "settle"], lambda *_: None)
    return SimpleNamespace(**nothing | hooks)


@pytest.fixture
def gate():
    """What hung tools wait for. It opens when the test ends."""
    yield (event := threading.Event())
    event.set()
    eventually(lambda: not jobs.hung.total())


async def test_a_refusal_reaches_the_model_and_a_crash_does_not(run, caplog):
    def refuse(ctx):
        raise ToolError("No such order.")

    assert (await run(refuse)).error == "No such order."
    assert (await run(lambda ctx: {}["secret"])).error == "The tool failed."
    assert (await run(lambda ctx: sys.exit())).error == "The tool failed."
    assert "KeyError: 'secret'" in caplog.text


async def test_the_tool_runs_in_the_user_s_language(run):
    async def language(ctx):
        return get_language()

    assert (await run(lambda ctx: get_language(), lang="zh")).result == "zh-hans"
    assert (await run(language, lang="fr")).result == "fr"


async def test_an_async_tool_runs_on_the_server_s_loop(run):
    loop = asyncio.get_running_loop()

    async def same_loop(ctx):
        return asyncio.get_running_loop() is loop

    assert (await run(same_loop)).result is True


async def test_a_failed_tool_leaves_nothing_behind(run):
    def half_done(ctx):
        spend(ctx)
        raise ToolError("Changed my mind.")

    def swallows(ctx):
        spend(ctx)
        with suppress(DatabaseError):
            Balance.objects.update(rtt=-1)

    for function in (half_done, swallows):
        lock = ledger(lock=lambda: User.objects.create(username="x"))
        outcome = await run(function, write=True, ledger=lock)
        assert not outcome.ok
    assert await adays_left("E001") == (18, 4) and await User.objects.acount() == 5


async def test_the_ledger_has_full_rights(run):
    hooks = ledger(
        lock=lambda: User.objects.create(username="before"),
        settle=lambda outcome: User.objects.create(username=f"after {outcome.result}"),
    )
    await run(lambda ctx: 7, write=True, ledger=hooks)
    assert await User.objects.filter(username__in=["before", "after 7"]).acount() == 2


async def test_what_the_ledger_raises_undoes_the_tool(run):
    with pytest.raises(ZeroDivisionError):
        await run(spend, write=True, ledger=ledger(settle=lambda outcome: 1 / 0))
    assert await adays_left("E001") == (18, 4)


async def test_a_failing_on_commit_hook_does_not_hide_the_commit(run):
    def hooked(ctx):
        spend(ctx)
        transaction.on_commit(lambda: 1 / 0)

    assert (await run(hooked, write=True)).ok
    assert await adays_left("E001") == (18, 0)


async def test_a_timed_out_tool_frees_its_locks_and_never_commits(run, gate):
    def hangs(ctx):
        spend(ctx)
        gate.wait(30)

    assert "timed out" in (await run(hangs, write=True, timeout=0.2)).error
    await Balance.objects.filter(pk="E001").aupdate(conges_payes=1)  # the row that it had locked
    gate.set()
    eventually(lambda: not jobs.hung.total())
    assert await adays_left("E001") == (1, 4)


async def test_a_timed_out_async_tool_is_cancelled(run):
    stopped = asyncio.Event()

    async def sleeps(ctx):
        try:
            await asyncio.sleep(30)
        finally:
            stopped.set()

    assert "timed out" in (await run(sleeps, timeout=0.1)).error
    await asyncio.wait_for(stopped.wait(), 10)


async def test_postgresql_stops_a_slow_query(run):
    def setting(ctx):
        with connection.cursor() as cursor:
            cursor.execute("SHOW statement_timeout")
            return cursor.fetchone()

    assert (await run(setting, timeout=1.5)).result == ["1500ms"]


async def test_hung_tools_starve_neither_threads_nor_connections(run, gate):
    def hangs(ctx):
        Balance.objects.count()
        gate.wait(30)

    await asyncio.gather(*(run(hangs, timeout=0.1) for _ in range(jobs.MAX_HUNG)))
    assert (await run(hangs)).error == "The tool is not responding."
    assert (await run(lambda ctx: Balance.objects.count())).result == 1
    gate.set()
    eventually(lambda: connection.pool.max_size == 10)
    assert (await run(hangs)).ok


async def occupy(run, gate, calls, user="e001"):
    """Calls of one slow tool, as many of which hold a connection as may."""
    holding = []

    def slow(ctx):
        holding.append(Balance.objects.count())
        gate.wait(30)

    busy = asyncio.gather(*(run(slow, user, timeout=30) for _ in range(calls)))
    await asyncio.to_thread(eventually, lambda: len(holding) == min(calls, 4))
    return busy


async def test_a_slow_tool_leaves_a_connection_for_the_others(run, gate):
    busy = await occupy(run, gate, 12)
    assert (await run(lambda ctx: Balance.objects.count(), "e002")).result == 1
    gate.set()
    assert all(outcome.ok for outcome in await busy)


async def test_waiting_for_a_connection_is_outside_the_timeout_but_bounded(run, gate, monkeypatch):
    busy = await occupy(run, gate, 4)
    patient = asyncio.create_task(run(lambda ctx: Balance.objects.count(), timeout=0.3))
    await asyncio.sleep(0)
    monkeypatch.setattr(jobs, "MAX_WAIT", 0.4)
    assert (await run(spend, write=True)).status == "busy"
    gate.set()
    assert (await patient).result == 1 and all(outcome.ok for outcome in await busy)
    assert await adays_left("E001") == (18, 4)


async def test_reads_that_make_no_query_all_run_at_once(run):
    everyone = asyncio.Barrier(15)

    async def meet(ctx):
        await everyone.wait()

    assert all(outcome.ok for outcome in await asyncio.gather(*(run(meet) for _ in range(15))))


def raising(error, cause=None):
    def tool(ctx):
        raise error from cause

    return tool


@pytest.mark.parametrize(
    ("function", "status"),
    [
        (raising(httpx.ReadTimeout("")), "unknown"),
        (raising(RuntimeError(), ConnectionResetError()), "unknown"),
        (lambda ctx: "x" * 200_000, "unknown"),
        (raising(httpx.ConnectError("")), "failed"),
        (raising(ToolError("Not sent."), TimeoutError()), "failed"),
        (raising(KeyError()), "failed"),
    ],
)
async def test_a_write_that_lost_touch_with_a_service_has_an_unknown_outcome(run, function, status):
    assert (await run(function, write=True)).status == status
    assert (await run(function)).status == "failed"


async def test_a_cancelled_caller_leaves_no_half_state(run, gate):
    started = threading.Event()

    def slow(ctx):
        spend(ctx)
        started.set()
        gate.wait(30)

    task = asyncio.create_task(
        run(
            slow,
            write=True,
            ledger=ledger(settle=lambda _: User.objects.create(username="receipt")),
        )
    )
    await asyncio.to_thread(started.wait, 10)
    task.cancel()
    gate.set()
    await sync_to_async(eventually)(User.objects.filter(username="receipt").exists)
    assert await adays_left("E001") == (18, 0)


async def test_a_card_is_written_from_the_checked_arguments_and_cannot_write(run):
    def cancel(ctx, order: int, note: str = "{order}"):
        """Cancel."""

    async def card(confirm):
        return await runner.summarise(
            Tool(cancel, confirm), {"order": "12"}, await acontext("e001")
        )

    assert (await card("Cancel {order}: {note}")).result == "Cancel 12: {order}"
    assert not (await card(lambda ctx, **args: spend(ctx))).ok
