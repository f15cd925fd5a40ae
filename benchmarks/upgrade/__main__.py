"""Upgrades a large site from the first release as the changelog says, and restores its backup.

    python -m benchmarks.upgrade [--keep FOLDER] [--documents FOLDER ...]

It needs the git history and a package index. It fails if anything is lost or embedded again.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from benchmarks.upgrade import comparing, installing
from benchmarks.upgrade.site import ROOT, Site, value
from benchmarks.upgrade.using import use
from tests.servers import eventually, free_port, serve
from tests.standin import StandIn

MIGRATIONS = """
SELECT app || '.' || name, extract(epoch FROM applied - lag(applied) OVER (ORDER BY id))
FROM django_migrations WHERE id > %s ORDER BY 2 DESC NULLS LAST LIMIT 6
"""
# The worker has finished what an upgrade leaves to it.
CAUGHT_UP = """
SELECT (SELECT count(*) FROM assistant_wording) >= %s
    AND NOT EXISTS (SELECT FROM ai_knowledge WHERE embedding IS NULL AND searchable)
"""
TEXTS = "SELECT id, md5(title || content), md5(embedding::text) FROM ai_knowledge"


@contextmanager
def timed(label):
    started = time.perf_counter()
    yield
    print(f"{label}: {time.perf_counter() - started:.1f} s", flush=True)


def embedded(standin):
    """How many passages the stand-in has been sent. Questions are not counted."""
    sent = [one for body in standin.embed_requests for one in body.get("requests", [body])]
    return sum(not one["content"]["parts"][0]["text"].startswith("task: ") for one in sent)


def prepare(folder, options):
    """The site is always used at one path, since its documents are known by theirs."""
    site, filled = folder / "site", folder / "filled"
    shutil.rmtree(site, ignore_errors=True)
    if not filled.exists():
        documents = [each.resolve() for each in options.documents]
        with timed("The release is installed and filled"):
            installing.install_and_fill_release(site, options.turns, options.vectors, documents)
        site.rename(filled)
    subprocess.run(["cp", "-a", filled, site], check=True)  # with its owners
    return site


class Before:
    def __init__(self, site):
        self.facts = json.loads((site.folder / "facts.json").read_text())
        self.files = comparing.files(site.folder / site.home)
        with site.database() as database:
            self.tables, self.steps = comparing.read(database), comparing.steps(database)
            self.texts = set(database.execute(TEXTS))
            self.migration = value(database, "SELECT max(id) FROM django_migrations")
            size = value(database, "SELECT pg_size_pretty(pg_database_size(current_database()))")
        vectors = sum(bool(vector) for *_, vector in self.texts)
        print(f"{len(self.steps):,} turns, {vectors:,} vectors, {size}", flush=True)

    def compare(self, site, database):
        found = comparing.differences(self.tables, database)
        rows = sum(len(table.rows) for table in self.tables.values())
        print(f"Compared {rows:,} rows of {len(self.tables)} tables")
        for name, count in found.items():
            print(f"  {name}, {count:,}: {comparing.REWRITTEN.get(name, 'NOT EXPECTED')}")
        assert found.keys() <= comparing.REWRITTEN.keys()
        assert comparing.steps(database) == self.steps
        assert comparing.files(site.folder / site.home) == self.files


@contextmanager
def started(site, before):
    """Start the site, use it at once, and compare what it held at that moment."""
    with site.database() as database:
        begun = time.perf_counter()
        with serve(site.env, port=site.port, command=[site.parloir], seconds=3600) as server:
            print(f"`up` is ready: {time.perf_counter() - begun:.1f} s", flush=True)
            with database.transaction():
                database.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                for name, seconds in database.execute(MIGRATIONS, [before.migration]):
                    print(f"  {name}: {seconds:.1f} s")
                print("First requests", flush=True)
                for path, seconds in use(site, before.facts).items():
                    print(f"  {path}: {seconds:.2f} s")
                before.compare(site, database)
            yield database
            assert "Traceback" not in server.log, server.log
    assert not site.standin.refused


def import_again(site, database):
    """A passage is embedded only if its text is new: this release reads some files better."""
    for name in ("written", "real"):
        old, count = set(database.execute(TEXTS)), embedded(site.standin)
        with timed(f"The {name} files are imported again"):
            site.import_files(name)
        eventually(lambda: value(database, CAUGHT_UP, 0), 600)
        new, count = set(database.execute(TEXTS)) - old, embedded(site.standin) - count
        print(f"  {len(new):,} passages read differently, and {count:,} were embedded")
        assert count <= len(new) and not {id for id, *_ in new} & {id for id, *_ in old}
        assert name == "real" or not new


def main(folder, options):
    site = Site(prepare(folder, options), StandIn().start(), free_port())
    before, dump = Before(site), site.folder / "site.dump"
    with timed("The release makes a backup"):
        site.run("backup", dump)
    release = site.run("--version")
    with timed("The new wheel is installed"):
        installing.install(ROOT, site.folder)
    assert site.run("--version") != release, "pip skips a wheel of the version that is installed"

    with started(site, before) as database:
        with timed("The worker has indexed visitors' answers, after a further"):
            while not value(database, CAUGHT_UP, len(before.steps)):
                time.sleep(2)
        assert set(database.execute(TEXTS)) == before.texts and not embedded(site.standin)
        print("Nothing was embedded", flush=True)
        import_again(site, database)

    site = replace(site, home="restored")
    count = embedded(site.standin)
    with timed("The backup is restored on a new site, and migrated"):
        site.run("restore", dump)
    with started(site, before):
        assert embedded(site.standin) == count
    print("Nothing was lost.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.upgrade", description=__doc__)
    parser.add_argument("--turns", type=int, default=100_000)
    parser.add_argument("--vectors", type=int, default=20_000)
    parser.add_argument("--documents", type=Path, nargs="+", default=[], help="real files")
    parser.add_argument(
        "--keep", type=Path, help="keep the filled site here, and reuse it for a week"
    )
    options = parser.parse_args()
    os.environ.pop("PYTHONPATH", None)  # the site must run what is installed
    with tempfile.TemporaryDirectory() as temporary:
        main((options.keep or Path(temporary)).resolve(), options)
