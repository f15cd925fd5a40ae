"""`parloir doctor`: the dashboard's connection test, on the console."""

import asyncio
from collections import defaultdict
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from assistant.llm import Meter
from assistant.studio.doctor import examine


class Command(BaseCommand):
    help = "Try chat, a tool round trip, embedding and speech, and say what to fix."

    def handle(self, *args: Any, **options: Any) -> None:
        findings = asyncio.run(examine(defaultdict(Meter)))
        for each in findings:
            detail = each.advice or f"{each.model}, {each.ms} ms"
            self.stdout.write(f"{each.outcome:8}{each.name}: {detail}")
        if failed := sum(each.outcome == "failed" for each in findings):
            raise CommandError(f"{failed} of {len(findings)} checks failed.")
