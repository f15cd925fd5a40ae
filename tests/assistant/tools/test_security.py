"""Row security holds even for a careless tool."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.db import connection, transaction

from assistant.contrib.hr.models import Balance, Employee, LeaveRequest
from assistant.database import visit
from assistant.models import Conversation
from assistant.tools import runner
from assistant.tools.definition import Tool
from assistant.tools.threads import StrayQuery
from tests.company import acontext, adays_left, workday

VISIBLE = {"e001": ["E001"], "e004": ["E001", "E002", "E004"], "e005": ["E003", "E005"]}


def careless(ctx=None):
    return sorted(balance.pk for balance in Balance.objects.all())


async def careless_async(ctx):
    await asyncio.sleep(0)
    (rows,) = await asyncio.gather(sync_to_async(careless)())
    assert await Balance.objects.acount() == len(rows)
    return rows


async def test_each_user_gets_their_own_rows_at_once_and_on_reused_connections(run):
    asked = [(function, user) for function in (careless, careless_async) for user in VISIBLE] * 5
    outcomes = await asyncio.gather(*(run(*each) for each in asked))
    assert [outcome.result for outcome in outcomes] == [VISIBLE[user] for _, user in asked]
    afterwards = await asyncio.gather(*(visit(careless) for _ in range(20)))
    assert {len(rows) for rows in afterwards} == {5}


async def test_a_superuser_is_no_exception(run):
    root = await User.objects.acreate_superuser("root")
    assert (await run(careless, root)).result == []


@pytest.mark.parametrize(
    "query",
    [
        lambda ctx: User.objects.count(),
        lambda ctx: Conversation.objects.count(),
        lambda ctx: Employee.objects.values("user__password"),
    ],
)
async def test_a_table_with_no_policy_is_refused(run, query, caplog):
    assert not (await run(query)).ok
    assert "permission denied for table" in caplog.text


async def test_the_directory_is_open_but_leads_to_no_balance(run):
    outcome = await run(lambda ctx: dict(Employee.objects.values_list("pk", "balance__rtt")))
    assert outcome.result == {"E001": 4, "E002": None, "E003": None, "E004": None, "E005": None}


async def test_relations_loaded_earlier_with_full_rights_are_not_handed_over(run):
    def manager_s_days(ctx):
        """Doc."""
        return ctx.user.employee.pk, hasattr(ctx.user.employee.manager, "balance")

    ctx = await acontext("e001")
    assert await sync_to_async(manager_s_days)(ctx) == ("E001", True)
    assert (await runner.run(Tool(manager_s_days), {}, ctx)).result == ["E001", False]


async def test_a_read_tool_cannot_write(run, caplog):
    assert not (await run(lambda ctx: Balance.objects.update(rtt=99))).ok
    assert "read-only transaction" in caplog.text


async def test_a_careless_update_changes_only_the_user_s_rows(run):
    assert (await run(lambda ctx: Balance.objects.update(rtt=99), write=True)).result == 1
    assert (await adays_left("E001"), await adays_left("E002")) == ((18, 99), (7, 9))


@pytest.mark.parametrize(
    "write",
    [
        lambda ctx: LeaveRequest.objects.create(
            employee_id="E002", start=workday(), end=workday(), days=1
        ),
        lambda ctx: LeaveRequest.objects.update(employee_id="E002"),
        lambda ctx: Employee.objects.update(manager_id="E001"),
    ],
)
async def test_writing_for_someone_else_is_refused(run, write):
    await LeaveRequest.objects.acreate(employee_id="E001", start=workday(), end=workday(), days=1)
    assert not (await run(write, write=True)).ok
    assert not await LeaveRequest.objects.filter(employee="E002").aexists()


async def test_an_on_commit_hook_is_restricted_too(run):
    seen = []
    await run(lambda ctx: transaction.on_commit(lambda: seen.extend(careless())), write=True)
    assert seen == ["E001"]


async def to_thread(ctx):
    return await asyncio.to_thread(careless)


async def in_executor(ctx):
    return await asyncio.get_running_loop().run_in_executor(None, careless)


async def insensitive(ctx):
    return await sync_to_async(careless, thread_sensitive=False)()


def in_pool(ctx):
    with ThreadPoolExecutor() as pool:
        return pool.submit(list, Balance.objects.all()).result()


@pytest.mark.parametrize("function", [to_thread, in_executor, insensitive, in_pool])
async def test_other_threads_are_refused_the_database(run, function, caplog):
    assert not (await run(function)).ok
    assert "StrayQuery" in caplog.text


async def test_a_plain_thread_is_refused_and_keeps_no_connection(run):
    refused = []

    def query():
        try:
            careless()
        except StrayQuery:
            refused.append(connection.connection)

    def threaded(ctx):
        (thread := threading.Thread(target=query)).start()
        thread.join()

    await run(threaded)
    assert refused == [None]


async def test_an_executor_that_a_tool_used_still_serves_others(run):
    with ThreadPoolExecutor(1) as pool:
        assert (await run(lambda ctx: pool.submit(sum, [1, 2]).result())).result == 3
        assert len(pool.submit(careless).result()) == 5
        assert not (await run(lambda ctx: pool.submit(careless).result())).ok


def in_a_transaction(ctx):
    with transaction.atomic():
        inside = careless()
    return inside + careless()


def after_a_commit(ctx):
    first = careless()
    transaction.commit()
    return first + careless()


def after_closing(ctx):
    first = careless()
    connection.close()
    return first + careless()


@pytest.mark.parametrize("function", [in_a_transaction, after_a_commit, after_closing])
async def test_a_read_stays_restricted_however_it_takes_its_connection(run, function):
    assert (await run(function)).result == ["E001", "E001"]
