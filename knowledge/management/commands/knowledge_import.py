"""`knowledge_import`: import files, folders and sites, embed them, and say what became of each."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from django.contrib.auth.models import User
from django.core.management.base import CommandError, CommandParser

from knowledge.importing import scans
from knowledge.importing.batch import Outcome
from knowledge.importing.formats import EXTENSIONS
from knowledge.importing.limits import Refused
from knowledge.importing.placing import collection_named, file_folder
from knowledge.management.reporting import ImportCommand
from knowledge.models import Audience, Collection, Source
from knowledge.secrets import Secret
from knowledge.sources import disk, saved
from knowledge.sources.folders import count_files, import_paths
from knowledge.sources.site import nesting
from knowledge.sources.site.addresses import parse
from knowledge.sources.syncing import Orders
from knowledge.tasks import schedule_transcription

QUEUED = "The worker will transcribe its scanned pages."
WEB = re.compile(r"https?://", re.IGNORECASE)
FOR_SITES = "include", "exclude", "schedule", "pages", "delay"


class Command(ImportCommand):
    help = f"Import sites, folders or files into the knowledge base ({' '.join(EXTENSIONS)})."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH_OR_URL")
        parser.add_argument(
            "--audience",
            choices=Audience.values,
            help="by default, a new document is for staff and a known one keeps its audience",
        )
        parser.add_argument(
            "--collection",
            metavar="NAME",
            help="put the documents in this collection, which is created if it does not exist",
        )
        parser.add_argument(
            "--group",
            metavar="NAME",
            action="append",
            default=[],
            dest="groups",
            help="a group that may read the new collection; with none, all staff may",
        )
        parser.add_argument("--overwrite", action="store_true", help="give up edits made in admin")
        parser.add_argument(
            "--share-originals",
            action="store_true",
            dest="share",
            help="let each document's readers download its file, with any comments and hidden text",
        )
        parser.add_argument(
            "--transcribe",
            metavar="USERNAME",
            help="have the worker send scanned pages to the model, within this user's daily cap",
        )
        parser.add_argument(
            "--prune", action="store_true", help="remove documents under PATH whose file is gone"
        )
        parser.add_argument(
            "--force", action="store_true", help="believe a folder or site that has lost most"
        )

        sites = parser.add_argument_group("for a site; these are saved with it")
        sites.add_argument("--include", action="append", metavar="PATH", help="take only these")
        sites.add_argument("--exclude", action="append", metavar="PATH", help="leave these out")
        sites.add_argument("--schedule", choices=Source.Schedule.values, help="at first, manual")
        sites.add_argument("--pages", type=int, help="the most addresses to ask for")
        sites.add_argument("--delay", type=float, metavar="SECONDS", help="between two requests")

    def handle(self, *args: Any, paths: list[str], **options: Any) -> None:
        urls = [each for each in map(str, paths) if WEB.match(each)]
        files = [Path(each) for each in paths if each not in urls]
        _check(urls, options)
        choices = {
            name: options[name] for name in ("audience", "overwrite", "share", "prune", "force")
        }
        payer = _payer(options["transcribe"]) if options["transcribe"] is not None else None
        choices["scans"] = bool(payer)
        choices["collection"] = collection = _collection(options["collection"], options["groups"])
        if collection:
            for folder in filter(os.path.isdir, files):
                file_folder(disk.key_of(disk.locate(folder)), collection)
        orders = Orders(options["audience"], options["overwrite"], options["force"])

        def outcomes() -> Iterator[Outcome]:
            if files:
                yield from import_paths(Source.built_in(Source.Kind.FOLDER), files, **choices)
            for url in urls:
                yield from self.run_source(_save_site(url, collection, options), orders)

        total = count_files(files) if sys.stderr.isatty() and not urls else None
        self.carry_out((_transcribed(each, payer) for each in outcomes()), total)


def _check(urls: list[str], options: dict[str, Any]) -> None:
    if not all(map(parse, urls)):
        raise CommandError("One of the addresses is not that of a website.")
    if urls and options["share"]:
        raise CommandError("--share-originals is for files: a site's citations open its pages.")
    if not urls and (given := [name for name in FOR_SITES if options[name] is not None]):
        raise CommandError(f"--{given[0]} is for a site. For a folder, add a source in admin.")
    if options["pages"] is not None and not 0 < options["pages"] < 2**31:
        raise CommandError("--pages takes a number from 1 up.")
    if not 0 <= (options["delay"] or 0) <= 3600:
        raise CommandError("--delay takes 0 to 3600 seconds.")


def _save_site(url: str, collection: Collection | None, options: dict[str, Any]) -> Source:
    """What is not given stays as it was."""
    source = _site_at(str(parse(url)))
    source.trusted = True
    if password := (parts := urlsplit(url)).password:
        if not source.secret:
            source.audience = Audience.STAFF
        source.username = unquote(parts.username or "")
        source.secret = Secret.of(source.address, unquote(password))
    source.collection = collection or source.collection
    for name in ("audience", *FOR_SITES):
        if (value := options[name]) is not None:
            setattr(source, name, "\n".join(value) if isinstance(value, list) else value)
    saved.save(source)
    return source


def _site_at(address: str) -> Source:
    """With or without its last slash. A new one is kept as fresh as the site around it was."""
    sites, bare = Source.objects.filter(kind=Source.Kind.SITE), address.rstrip("/")
    for spelling in (address, bare, f"{bare}/"):
        if source := sites.filter(address=spelling).first():
            return source
    new = Source(kind=Source.Kind.SITE, address=address)
    if rival := nesting.rival(new):
        raise CommandError(f"Another source reads this: {rival.address}. Give that address.")
    outers = nesting.around(new)
    schedule = next((outer.schedule for outer, _ in outers), Source.Schedule.MANUAL)
    return sites.get_or_create({"schedule": schedule}, kind=Source.Kind.SITE, address=address)[0]


def _transcribed(outcome: Outcome, payer: User | None) -> Outcome:
    if payer and outcome.document and schedule_transcription(outcome.document, payer):
        return replace(outcome, detail=f"{outcome.detail} {QUEUED}".strip())
    return outcome


def _collection(name: str | None, groups: list[str]) -> Collection | None:
    if name is None and groups:
        raise CommandError("--group needs --collection, to name what these groups may read.")
    try:
        return None if name is None else collection_named(name, groups)
    except Refused as refusal:
        raise CommandError(refusal) from None


def _payer(name: str) -> User:
    if not scans.transcriber():
        raise CommandError("--transcribe needs a model that sees images.")
    if not (user := User.objects.filter(username=name, is_active=True).first()):
        raise CommandError(f"--transcribe names who pays, and no active user is called {name}.")
    return user
