"""Time, memory and recall of search: `python -m benchmarks.search [FRAGMENTS…]`.

Runs on a throwaway database. Texts draw words by Zipf's law from a vocabulary of made-up syllables,
and vectors are 768-dimensional, gathered in topics. One fragment in ten is public, and the
others are in 49 restricted collections, each open to one of 20 groups.
"""

import argparse
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks import throwaway  # noqa: F401

# isort: split
from django.conf import settings
from django.contrib.auth.models import Group
from django.core.management import call_command
from django.db import connection

from config.database import postgres
from knowledge.access import Access
from knowledge.embedding import choice
from knowledge.embedding.protocol import literal, unit_vectors
from knowledge.models import Collection, Fragment, Version
from knowledge.search import candidates, freshness
from knowledge.search.hybrid import search
from knowledge.search.index import Index
from knowledge.search.passages import Budget

QUESTIONS, DIMENSIONS, COLLECTIONS, GROUPS = 200, 768, 50, 20
BUDGET = Budget(settings.PARLOIR_PASSAGE_CHARACTERS)
MODEL = settings.GEMINI_EMBED_MODEL
random = np.random.default_rng(0)
SYLLABLES = [a + b + c for a in "bcdfglmnprstv" for b in "aeiou" for c in ["", "n", "r", "s"]]
WORDS = np.array(["".join(random.choice(SYLLABLES, 1 + (n > 50) + n % 2)) for n in range(30_000)])
MEANINGS = random.normal(size=(64, DIMENSIONS)).astype(np.float32) / 8


def words(*shape):
    return WORDS[(len(WORDS) ** random.random(shape)).astype(int) - 1]


def vectors_near(points):
    """Like real embeddings: few dimensions of meaning, some noise, and a part that all share."""
    meaning = (points + random.normal(size=points.shape)) @ MEANINGS
    return unit_vectors(meaning + random.normal(size=meaning.shape) / 2 + 2)


def load(size, keep):
    """Returns the words, point, vector and collection of each fragment, in order of id."""
    topics = random.integers(size // 50, size=size)
    points = random.normal(size=(size // 50, 64))[topics]
    texts, vectors = words(size, 100), vectors_near(points)
    # A subject is in one collection, which is the hard case for a graph. Eight of them hold 1%.
    collections = np.where(np.arange(size) % 10, 2 + topics % 90 % (COLLECTIONS - 1), 1)
    if keep and Fragment.objects.count() == size:
        return texts, points, vectors, collections
    graphs = [index for index in Fragment._meta.indexes if "vectors" in index.name]
    with connection.schema_editor(atomic=False) as editor, connection.cursor() as cursor:
        cursor.execute("TRUNCATE ai_knowledge RESTART IDENTITY; SET maintenance_work_mem = '1GB'")
        for graph in graphs:  # Building them afterwards saves minutes.
            editor.remove_index(Fragment, graph)
        columns = "title, content, audience, collection_id, embedding, embedding_model"
        with cursor.copy(f"COPY ai_knowledge ({columns}) FROM STDIN") as copy:
            for text, collection, vector in zip(texts, collections.tolist(), vectors, strict=True):
                title, content = " ".join(text[:4].tolist()), " ".join(text[4:].tolist())
                audience = "public" if collection == 1 else "staff"
                copy.write_row((title, content, audience, collection, literal(vector), MODEL))
        for graph in graphs:
            editor.add_index(Fragment, graph)
    return texts, points, vectors, collections


def organise():
    groups = [Group.objects.get_or_create(name=f"Team {n}")[0] for n in range(GROUPS)]
    for n in range(2, COLLECTIONS + 1):
        collection, _ = Collection.objects.get_or_create(pk=n, name=str(n), restricted=True)
        collection.groups.set([groups[n % GROUPS]])
    return groups


def rebuild():
    """Seconds to build the index, and the longest that another thread waited meanwhile, in ms."""
    freshness._index = Index()
    builder = threading.Thread(target=lambda: (freshness.current(), connection.close()))
    start, waits = time.perf_counter(), [0]
    builder.start()
    while builder.is_alive():
        waits.append(timed(time.sleep, 0.001) - 1)
    return time.perf_counter() - start, max(waits)


def timed(function, *args, **kwargs):
    start = time.perf_counter()
    function(*args, **kwargs)
    return (time.perf_counter() - start) * 1000


def recall(access, probes, vectors, collections):
    """The share of the 8 truly nearest, among those that may be read, that search fetches."""
    ids = np.flatnonzero(np.isin(collections, [*access.collections])) + 1
    sizes, shares = (len(ids), freshness.current().corpus(access).hidden), []
    for probe, cosines in zip(probes, probes @ vectors[ids - 1].T, strict=True):
        _, found = candidates.fetch(access, [], probe[None], MODEL, 40, *sizes)
        shares.append(np.isin(ids[cosines.argsort()[-8:]], [each.id for each in found]).mean())
    return np.mean(shares)


def report(kind, ask):
    """CPU time, this process's and PostgreSQL's, still holds on a machine that is busy."""
    backend = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")

    def clocks():
        theirs = int(backend.read_text().split()[0]) / 1e9 if backend.exists() else np.nan
        return time.perf_counter(), time.process_time() + theirs, theirs

    readings = [clocks()]
    for n in range(QUESTIONS):
        ask(n)
        readings.append(clocks())
    median, p95 = np.percentile(np.diff(readings, axis=0) * 1000, [50, 95], axis=0)
    names = enumerate(["clock", "CPU", "of which PostgreSQL"])
    times = ", ".join(f"{name} {median[n]:5.1f} / {p95[n]:5.1f}" for n, name in names)
    print(f"  {kind:21} median / p95 in ms: {times}", flush=True)


def resident():
    return f"{psutil.Process().memory_info().rss / 2**20:.0f} MB"


def measure(size, keep):
    groups = organise()
    choice.choose(MODEL)
    choice.note_width(MODEL, DIMENSIONS)
    texts, points, vectors, collections = load(size, keep)
    seconds, stall = rebuild()
    segments = [each for group in freshness.current().segments.values() for each in group]
    memory = sum(array.nbytes for each in segments for array in vars(each).values()) / 2**20
    print(f"\n{size:,} fragments: {memory:.0f} MB, built in {seconds:.2f} s", end="")
    print(f", longest pause of another thread {stall:.0f} ms")

    asked = random.integers(size, size=QUESTIONS)
    questions = [" ".join([*random.choice(texts[n], 5), *words(4)]) for n in asked]
    probes, everything = vectors_near(points[asked]), Access.of_groups(groups)
    report("all, keywords", lambda n: search(questions[n], everything, BUDGET))
    report(
        "all, follow-up",
        lambda n: search(questions[n], everything, BUDGET, probes[[n, n - 1]], questions[n - 1]),
    )
    readers = {
        "all": everything,
        "visitor": Access.of(None, [1]),
        "1%": Access.of_groups(groups, [50]),
        "6%": Access.of_groups(groups, [2, 3, 4]),
        "one group, 15%": Access.of_groups(groups[3:4]),
        "ten groups, 55%": Access.of_groups(groups[:10]),
    }
    for name, access in readers.items():
        report(name, lambda n, access=access: search(questions[n], access, BUDGET, probes[[n]]))
        print(
            f"    recall of the nearest 8: {recall(access, probes[:100], vectors, collections):.1%}"
        )
    for _ in range(2):
        sets = [Access.of_groups(random.choice(groups, 5).tolist()) for _ in range(QUESTIONS)]
        report(
            "new groups each time",
            lambda n, s=sets: search(questions[n], s[n], BUDGET, probes[[n]]),
        )
        print(f"    this process: {resident()}")
    Fragment.objects.filter(pk=2).update(title=str(time.time()))
    print(f"  update after one edit: {timed(freshness.current().updated, MODEL):.0f} ms")


def measure_edits(size):
    """The memory of a process that follows changes as a server does, with no vectors."""
    for start in range(Fragment.objects.count(), size, 1000):
        rows = (
            Fragment(title=" ".join(t[:4]), content=" ".join(t[4:]))
            for t in words(1000, 100).tolist()
        )
        Fragment.objects.bulk_create([*rows][: size - start])
    freshness.watch()
    for edit in range(41):  # Between them, they rebuild every segment several times.
        while freshness.is_starting() or freshness.current().number != Version.objects.get().number:
            time.sleep(0.1)
        time.sleep(0.5)
        if not edit % 10:
            print(
                f"{size:,} fragments, after {edit} edits of ten fragments: {resident()}", flush=True
            )
        Fragment.objects.filter(pk__in=random.integers(size, size=10).tolist()).update(title=edit)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 20_000], metavar="FRAGMENTS")
    parser.add_argument(
        "--keep", type=Path, help="a new folder, to keep the table for the next run"
    )
    parser.add_argument("--edits", type=int, metavar="FRAGMENTS", help="measure memory under edits")
    options = parser.parse_args()
    if options.keep:
        if not options.keep.exists():
            with postgres.running():
                pass
            shutil.move(postgres.DATA, options.keep)
        postgres.DATA.symlink_to(options.keep.resolve())
    with postgres.running():
        call_command("migrate", verbosity=0)
        if options.edits:
            measure_edits(options.edits)
        for size in [] if options.edits else options.sizes:
            measure(size, options.keep)
