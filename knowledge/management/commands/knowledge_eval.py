"""`knowledge_eval DIR…`: how well search does on labelled sets."""

import json
from dataclasses import asdict, astuple
from pathlib import Path
from statistics import fmean
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from knowledge.embedding.protocol import EmbeddingError
from knowledge.search.evaluation import BadSet, Score, evaluate


class Command(BaseCommand):
    help = "Score search on each labelled set alone, leaving stored knowledge untouched."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "folders",
            metavar="DIR",
            nargs="+",
            type=Path,
            help="holds corpus.jsonl and queries.jsonl",
        )
        parser.add_argument("--json", action="store_true", help="one JSON line for each set")

    def handle(self, *args: Any, **options: Any) -> None:
        scores = []
        if not options["json"]:
            self.stdout.write(f"{'set':24}{'hit@1':>10}{'hit@4':>10}{'rejected':>10}")
        # A wildcard over a folder of sets also matches its README and licences.
        folders = [p for p in options["folders"] if not p.exists() or any(p.glob("*.jsonl"))]
        for folder in folders or options["folders"]:
            try:
                scores.append(score := evaluate(folder))
            except (BadSet, EmbeddingError) as error:
                raise CommandError(error) from error
            self.stdout.write(json.dumps(asdict(score)) if options["json"] else _row(score))
        if len(scores) > 1 and not options["json"]:
            _, *columns = zip(*map(astuple, scores), strict=True)
            given = ([share for share in column if share is not None] for column in columns)
            self.stdout.write(_row(Score("mean", *(fmean(g) if g else None for g in given))))


def _row(score: Score) -> str:
    name, *shares = astuple(score)
    cells = ("-" if share is None else f"{share:.1%}" for share in shares)
    return f"{name:24}" + "".join(f"{cell:>10}" for cell in cells)
