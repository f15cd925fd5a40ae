"""`answer_check`: run the saved checks, or those of a file, and store nothing of them."""

import asyncio
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from assistant.database import visit
from assistant.models import Check, CheckResult
from assistant.studio.checks import asking, files, judging, records, watching
from assistant.studio.checks.asking import LIVE, Draft, Outcome
from assistant.studio.checks.estimate import estimate
from assistant.studio.checks.report import BROKE, MENDED, Row, Totals
from assistant.tools import threads
from knowledge.embedding.protocol import embedder
from knowledge.importing.limits import Refused
from knowledge.importing.text import decode, one_line
from knowledge.search.hybrid import embed_query
from prompts.models import Prompt

FAILED, NOT_RUN = 1, 2  # exit statuses


class Command(BaseCommand):
    help = (
        "Run the saved checks, or those of a file. Exits with 0 if all pass, 1 if one fails, "
        "and otherwise 2: a check was not run, or there was none."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help="JSON Lines, CSV or .xlsx")
        parser.add_argument("--model", default="", help="compare with this model")
        for layer in Prompt.Layer.values:
            text = f"compare with the {layer} in this file"
            parser.add_argument(f"--{layer}", type=Path, metavar="FILE", help=text)
        parser.add_argument("--search", action="store_true", help="only search: no chat model")

    def handle(self, *args: Any, file: Path | None, search: bool, **options: Any) -> None:
        try:
            checks = _from_file(file) if file else _saved()
            paths = {layer: options[layer] for layer in Prompt.Layer.values if options[layer]}
            layers = {layer: decode(path.read_bytes()).strip() for layer, path in paths.items()}
        except ValidationError as error:
            raise CommandError("\n".join(error.messages), returncode=NOT_RUN) from error
        except (OSError, Refused) as error:
            raise CommandError(str(error), returncode=NOT_RUN) from error
        draft = Draft(layers, options["model"])
        if search and draft:
            raise CommandError("--search has no model or prompt to compare.", returncode=NOT_RUN)
        if search:
            checks = [(name, check) for name, check in checks if judging.needs_search(check)]
        if not checks:
            raise CommandError("There are no checks to run.", returncode=NOT_RUN)
        if not search:
            likely = estimate([check for _name, check in checks], draft)
            self.stdout.write(
                f"Answers: {likely.answers}. Likely tokens: {likely.tokens:,}. "
                f"Likely cost: {likely.price}."
            )
        threads.trust()
        self._conclude(asyncio.run(self._run(checks, draft, search)), draft)

    async def _run(self, checks: list[tuple[str, Check]], draft: Draft, search: bool) -> list[Row]:
        rows = []

        async def run(item: tuple[str, Check]) -> None:
            name, check = item
            live = await (_search(check) if search else asking.ask(check, LIVE, None))
            row = Row(live, await asking.ask(check, draft, None)) if draft else Row(None, live)
            rows.append(row)
            word = row.change or row.after.outcome.replace("_", " ")
            self.stdout.write(f"{word:9}{name}: {one_line(check.question)[:100]}")
            for reason in row.after.reasons:
                self.stdout.write(f"{'':9}{judging.sentence(*reason)}")
            if row.after.outcome == Outcome.FAILED and row.after.answer:
                self.stdout.write(f"{'':9}> {one_line(row.after.answer['reply'])[:300]}")
            self.stdout.flush()

        await asking.each_of(checks, run)
        return rows

    def _conclude(self, rows: list[Row], draft: Draft) -> None:
        totals = Totals.of([row.after for row in rows])
        if draft:
            changes = Counter(row.change for row in rows)
            self.stdout.write(f"Live: {_summary(Totals.of([r.before for r in rows if r.before]))}")
            self.stdout.write(f"Draft: {_summary(totals)}")
            self.stdout.write(f"{changes[BROKE]} broke, {changes[MENDED]} mended.")
        else:
            self.stdout.write(_summary(totals))
        if failed := totals.outcomes[Outcome.FAILED]:
            raise CommandError(f"{failed} of {len(rows)} checks failed.", returncode=FAILED)
        if left := totals.outcomes[Outcome.NOT_RUN]:
            raise CommandError(f"{left} of {len(rows)} checks were not run.", returncode=NOT_RUN)


def _saved() -> list[tuple[str, Check]]:
    checks = Check.objects.select_related("user", "group", "assistant")
    return [(str(check), check) for check in checks]


def _from_file(file: Path) -> list[tuple[str, Check]]:
    read = records.checks_from(files.read(file.read_bytes()))
    return [(f"line {line}", check) for line, check in read]


async def _search(check: Check) -> CheckResult:
    if not (setup := await visit(asking.setup_of, check)):
        return CheckResult(outcome=Outcome.NOT_RUN, reasons=[(judging.Reason.CLOSED, "")])
    vectors = await embed_query(check.question)
    missed = await visit(watching.missing, check, setup.access, vectors)
    if missed and vectors is None and embedder():
        return CheckResult(outcome=Outcome.NOT_RUN, reasons=[(judging.Reason.EMBEDDER, "")])
    return CheckResult(outcome=Outcome.FAILED if missed else Outcome.PASSED, reasons=missed)


def _summary(totals: Totals) -> str:
    counts = totals.outcomes
    return (
        f"{counts[Outcome.PASSED]} passed, {counts[Outcome.FAILED]} failed, "
        f"{counts[Outcome.NOT_RUN]} not run. Median time: {totals.seconds:.1f} s. "
        f"Cost: {totals.price}."
    )
