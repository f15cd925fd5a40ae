"""How long a run of checks takes in the worker, and what it does to a user's first word."""

import argparse
import asyncio
import itertools
import json
import os
import statistics
import uuid
from contextlib import closing
from urllib.parse import urlsplit

import django
import httpx
from django.db import connection

from benchmarks.race import load
from benchmarks.race.stage import stage
from tests.servers import eventually

parser = argparse.ArgumentParser(prog="python -m benchmarks.checks", description=__doc__)
parser.add_argument("--checks", type=int, default=200)
parser.add_argument("--at-once", type=int, default=4)
parser.add_argument("--first-token", type=float, default=0.4, help="the model's delay, in seconds")
parser.add_argument("--duration", type=float, default=0.6, help="how long it then writes")
options = parser.parse_args()
PAGES = "/admin/assistant/check/"


def sign_in(url):
    from django.contrib.auth.models import User
    from django.test import Client

    session = Client()
    session.force_login(User.objects.create_superuser("benchmark"))
    cookies = {name: each.value for name, each in session.cookies.items()}
    client = httpx.Client(base_url=url, cookies=cookies, timeout=60)
    client.get(f"{PAGES}import/").raise_for_status()
    client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
    return client


def first_words(while_true):
    """Of a user who asks again as soon as they are answered, in milliseconds."""
    times = []
    while while_true(times):
        asking = load.ask(door, next(common.questions), b"[1]")
        times.append(1000 * asyncio.run(asking).first_word)
    return f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms, of {len(times)}"


def page_time(path):
    seconds = [admin.get(path).raise_for_status().elapsed.total_seconds() for _ in range(5)]
    return f"{1000 * statistics.median(seconds):.0f} ms"


with stage() as common:
    common.env["PARLOIR_CHECKS_AT_ONCE"] = str(options.at_once)
    os.environ.update(common.env, DJANGO_SETTINGS_MODULE="config.settings")
    django.setup()
    from assistant.models import Check, CheckResult, CheckRun

    Check.objects.all().delete()  # the samples
    with common.serve("parloir") as server, closing(sign_in(server.url)) as admin:
        door = load.Door(urlsplit(server.url).port, "/api/v1/ai/chat/stream", common.token)
        askers = itertools.cycle([{}, {"group": "*"}, {"user": "e001"}])
        records = (
            {"question": next(common.questions), "source": "*", **next(askers)}
            for _ in range(options.checks)
        )
        admin.post(f"{PAGES}import/", files={"file": "\n".join(map(json.dumps, records)).encode()})
        eventually(lambda: not Check.objects.filter(found=None).exists(), 300)
        common.standin(first_token=options.first_token, duration=options.duration, chunks=20)
        first_words(lambda times: len(times) < 2)  # the first answers warm the server up
        print(f"First word, with no run: {first_words(lambda times: len(times) < 10)}")

        report = admin.post(f"{PAGES}run/", data={"key": str(uuid.uuid4())}).headers["location"]
        under_way = CheckRun.objects.filter(ended_at=None)
        print(f"First word, during the run: {first_words(lambda times: under_way.exists())}")
        run = CheckRun.objects.get()
        assert CheckResult.objects.judged().count() == options.checks
        took = (run.ended_at - run.created_at).total_seconds()
        least = -(-options.checks // options.at_once) * (options.first_token + options.duration)
        print(f"{options.checks} checks: {took:.1f} s, {took / least:.2f} times {least:.1f} s")
        print(f"The list: {page_time(PAGES)}. The report: {page_time(report)}.")
    connection.close()
