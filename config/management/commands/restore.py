"""`parloir restore FILE`."""

from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from config.database import backup


class Command(BaseCommand):
    help = "Bring back everything from a backup. Stop the site first."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--overwrite", action="store_true", help="replace the existing data")

    def handle(self, *args: Any, file: Path, overwrite: bool, **options: Any) -> None:
        for name in backup.restore(file, overwrite=overwrite):
            self.stdout.write(f"The schema {name} is not Parloir's, and was left as it is here.")
        self.check(tags=["database"], databases=["default"])
        self.stdout.write(f"Restored from {file}.")
