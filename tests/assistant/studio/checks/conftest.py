"""Ways to start and finish a run of checks."""

import json
import re
from io import StringIO
from uuid import uuid4

import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError, call_command

from assistant.database import wait_for
from assistant.studio.checks import jobs
from knowledge.models import Collection, Document, Fragment

CHECKS = "/admin/assistant/check/"


@pytest.fixture
def work(assistant):
    """What the worker would do."""
    return lambda: wait_for(jobs.attend.func)


@pytest.fixture
def start(assistant):
    def start(client, **form):
        form = {"key": uuid4(), "estimated": form.get("model", ""), **form}
        return client.post(f"{CHECKS}run/", form)

    return start


@pytest.fixture
def run(start, work):
    """The page of a finished run."""

    def run(client, **form):
        url = start(client, **form).url
        work()
        return client.get(url)

    return run


@pytest.fixture
def answer_check(assistant, tmp_path):
    """The command's exit status and all that it wrote."""

    def answer_check(*records, args=()):
        (file := tmp_path / "checks.jsonl").write_text("\n".join(map(json.dumps, records)))
        output = StringIO()
        try:
            call_command("answer_check", *[file] * bool(records), *args, stdout=output)
        except CommandError as error:
            return error.returncode, f"{output.getvalue()}{error}"
        return 0, output.getvalue()

    return answer_check


@pytest.fixture
def managers(db):
    """A group that alone reads of the bonus."""
    group = Group.objects.create(name="Managers")
    collection = Collection.objects.create(name="Pay", restricted=True)
    collection.groups.add(group)
    document = Document.objects.create(title="Bonus", audience="staff", collection=collection)
    Fragment.objects.create(document=document, title="Bonus", content="The bonus is 9137 euros.")
    return group


def words(page):
    return " ".join(re.sub(r"<[^>]*>", " ", page.text).split())
