"""The sample company's checks, which a model wrote."""

from pathlib import Path

from django.contrib.auth.models import Group, User

from assistant import demo
from assistant.models import Check
from assistant.studio.checks import files, records, saving

FILE = Path(demo.__file__).with_name("checks.jsonl")
ADDRESS = "@sample.invalid"  # a real account may have a sample employee's name, but never this


def load() -> None:
    """Those that are missing, and whose asker exists: the employees come with the HR app."""
    askers = {None, "*", *Group.objects.filter(name=demo.MANAGERS).values_list("name", flat=True)}
    askers |= {*User.objects.filter(email__endswith=ADDRESS).values_list("username", flat=True)}
    read = files.read(FILE.read_bytes())
    possible = [(n, each) for n, each in read if each.get("user", each.get("group")) in askers]
    checks = [check for _line, check in records.checks_from(possible)]
    for check in checks:
        check.sample = True
    saving.merge(checks, Check.objects.all(), update=False)


def remove() -> None:
    """One that an admin has edited is theirs, and stays."""
    Check.objects.filter(sample=True).delete()
