"""`demo`: load or remove the sample data, ours and that of the tool apps."""

from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import transaction

from assistant import demo
from assistant.demo import desk
from assistant.studio.checks import sample
from assistant.tools import demo_loaded, demo_removed


class Command(BaseCommand):
    help = "Load a fictional company's handbook, and the sample data of each tool app."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--remove", action="store_true", help="remove the sample data")

    def handle(self, *args: Any, remove: bool, **options: Any) -> None:
        with transaction.atomic():
            if remove:
                lines = ["The sample handbook is removed."]
                sample.remove()
                edited = [*demo.remove(), *desk.remove()]
                lines += [f"Edited in admin, so only disabled: {title}" for title in edited]
            else:
                demo.load()
                desk.load()
                lines = ["The handbook of Brindille, a fictional company, is loaded."]
            for _, said in (demo_removed if remove else demo_loaded).send(sender=type(self)):
                lines += said or []
            if not remove:
                sample.load()  # last, since some are asked by the tool apps' people
        self.stdout.write("\n".join(lines))
