"""Every admin page's time and queries, at 2,000 turns and at 200,000: `python -m benchmarks.admin`.

It fails when a page takes more than 300 ms, or its queries grow with the size.
"""

import re
import statistics
import sys
import time
from datetime import timedelta
from html import unescape
from pathlib import Path

from benchmarks import throwaway  # noqa: F401

# isort: split
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from knox.models import AuthToken

from assistant.contrib.hr import sample
from assistant.conversations.answers import REACH, index_answers
from assistant.models import Conversation, Gap, Handoff, Price, Turn
from config.database import postgres, schema
from knowledge.models import Document, Fragment
from prompts.models import Prompt

SMALL, LARGE, BUDGET_MS, RUNS = 2000, 200_000, 300, 5
SEARCHES = ["opening hours", "退货", "nowhere", "staff1", "the answer", "c nowhere"]
SEARCHES += ["the&answers=liked"]  # among conversations, with a filter


def furnish():
    """What does not grow with the turns."""
    users = User.objects.bulk_create(User(username=f"staff{n}") for n in range(500))
    AuthToken.objects.create(users[0])
    sample.load()
    settings.PARLOIR_MONTHLY_BUDGET = 1000
    Price.objects.create(model="gemini-embedding-2", input=1, output=0)
    documents = Document.objects.bulk_create(Document(title=f"Guide {n}") for n in range(200))
    Fragment.objects.bulk_create(
        Fragment(document=document, title=f"Part {n}", content=f"Rule {n} applies. " * 40)
        for document in documents
        for n in range(25)
    )
    for version in range(25):
        prompt = Prompt.objects.first()
        prompt.text = "".join(f"Rule {n} holds since {version * n % 7}.\n" for n in range(700))
        prompt.save()


def grow(first, last):
    script = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
    # In batches: a counter that one transaction updates again and again gets slower each time.
    for start in range(first, last + 1, 10_000):
        with transaction.atomic(), connection.cursor() as cursor:
            batch = {"first": start, "last": min(start + 9_999, last), "total": last}
            cursor.execute(script, batch)
        index_answers()
    unseen = Conversation.objects.filter(handoff=None).reverse()[: (last - first) // 25]
    Handoff.objects.bulk_create(Handoff(conversation=each, reason="asked") for each in unseen)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def pages(client):
    """Each page's name and address. A list counts once for each search, filter and order."""
    for url in ["", "?days=90", "prompts/prompt/version/3/", "knowledge/document/try/?query=rule"]:
        yield url or "dashboard", url
    full = timezone.localdate().replace(day=1) - timedelta(days=1)
    yield "a whole month's costs", f"assistant/usage/?month={full:%Y-%m}"
    yield "write the answer", f"knowledge/document/add/?gap={Gap.objects.filter(staff=False)[0].pk}"
    for model, options in admin.site._registry.items():
        base = f"{model._meta.app_label}/{model._meta.model_name}/"
        yield from ((url, url) for url in [f"{model._meta.app_label}/", base, f"{base}add/"])
        if row := model._default_manager.first():
            for page in ("change", "history", "delete"):
                yield f"{base}ID/{page}/", f"{base}{row.pk}/{page}/"
        html = client.get(f"/admin/{base}").content.decode()
        links = [unescape(link) for link in re.findall(r'href="(\?[^"]+)"', html)]
        if paging := [link for link in links if "p=" in link.split("&")[0][:3]]:
            yield f"{base}?p=LAST", base + paging[-1]
        searches = [f"?q={words}" for words in SEARCHES if options.search_fields]
        yield from ((base + q, base + q) for q in [*links, *searches] if q not in paging)
        for url in set(re.findall(rf'href="/admin/({base}[a-z]+/)"', html)):
            yield url, url


def measure(client):
    figures = {}
    for name, url in dict(pages(client)).items():
        with CaptureQueriesContext(connection) as queries:
            status = client.get(f"/admin/{url}", follow=True).status_code
            count = len(queries)
        assert status < 500, url
        if status == 200:
            figures[name] = (statistics.median(load(client, url) for _ in range(RUNS)), count)
    return figures


def load(client, url):
    started = time.perf_counter()
    client.get(f"/admin/{url}", follow=True)
    return 1000 * (time.perf_counter() - started)


@transaction.atomic
def write_ms():
    """The time to store one unanswered turn, with its digest, tally and gap."""
    conversation = Conversation.objects.first()
    times = []
    for n in range(500):
        started = time.perf_counter()
        Turn.objects.create(conversation=conversation, question=f"Where is desk {n}?")
        times.append(1000 * (time.perf_counter() - started))
    transaction.set_rollback(True)
    return statistics.median(times)


def signed_in(user):
    client = Client(headers={"host": "localhost"})
    client.force_login(user)
    return client


def steps(name):
    """A search of answers reaches further back in steps, which a small site does not need."""
    return len(REACH) - 1 if "conversation/?q=" in name else 0


def main():
    schema.prepare()
    furnish()
    editor = User.objects.create(username="editor", is_staff=True)
    editor.groups.set(Group.objects.all())
    clients = {
        "root": signed_in(User.objects.create_superuser("root")),
        "groups": signed_in(editor),
    }
    grow(1, SMALL)
    small = {who: measure(client) for who, client in clients.items()}
    grow(SMALL + 1, LARGE)
    rows = [
        (*figures, *small[who][name], f"{who}: {name}")
        for who, client in clients.items()
        for name, figures in measure(client).items()
        if name in small[who]
    ]
    print("    ms  ×small  queries  page")
    for ms, queries, small_ms, small_queries, name in sorted(rows):
        print(f"{ms:6.0f}  {ms / small_ms:6.1f}  {small_queries:3} {queries:3}  {name}")
    missed = [row[-1] for row in rows if row[0] > BUDGET_MS or row[1] > row[3] + steps(row[-1])]
    print(f"{len(rows)} pages, median {statistics.median(row[0] for row in rows):.0f} ms")
    print(f"Storing a turn: {write_ms():.2f} ms")
    return f"Over budget: {', '.join(missed)}" if missed else 0


if __name__ == "__main__":
    with postgres.running():
        sys.exit(main())
