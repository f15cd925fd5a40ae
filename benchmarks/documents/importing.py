"""The time, CPU and peak memory of an import, with an embedder that answers at once."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil

from benchmarks.race import usage
from benchmarks.race.stage import manage

UPLOADS = 4  # at once


def compare(stage, site, folders):
    """Each server is up and at rest. Parloir's command is counted with it, start and all."""
    with stage.serve("parloir") as server:
        usage.settle(psutil.Process(server.process.pid))
        with _measuring(stage) as ours:
            said = manage(stage.env, "knowledge_import", *(each / "files" for each in folders))
    assert said.endswith(" 0 pending, 0 failed."), said
    ours["refused"] = 0  # or the command would have failed
    with site.serve(), _measuring(stage) as theirs:
        theirs["refused"] = sum(upload(site, folder)[1] for folder in folders)
    return {"parloir": ours, "open-webui": theirs}


def upload(site, folder):
    """A new knowledge base that holds the folder's files, and how many it refused."""
    knowledge = site.knowledge(folder.name)
    files = sorted(each for each in (folder / "files").rglob("*") if each.is_file())
    with ThreadPoolExecutor(UPLOADS) as pool:
        list(pool.map(lambda file: site.upload(knowledge, file.name, file.read_bytes()), files))
    return knowledge, len(files) - site.client.get(f"knowledge/{knowledge}/files").json()["total"]


@contextmanager
def _measuring(stage):
    """All that we started, but for the stand-in. PostgreSQL is no child of ours."""
    us, figures, peaks, done = psutil.Process(), {}, [], threading.Event()

    def roots():
        return [child for child in us.children() if child != stage.model]

    def watch():
        while not done.wait(0.25):
            running = roots()
            # Sampled, since file readers outlive their command, and so count in no parent's CPU.
            latest.update(usage.own_cpu(*running))
            peaks.append((usage.megabytes(*running), usage.megabytes(stage.postgres)))

    stage.standin()
    first, database = usage.own_cpu(*roots()), usage.cpu(stage.postgres)
    latest, watcher, started = dict(first), threading.Thread(target=watch), time.perf_counter()
    watcher.start()
    try:
        yield figures
    finally:
        done.set()
        watcher.join()
    figures["seconds"] = time.perf_counter() - started
    contender = sum(latest.values()) - sum(first.values())
    figures["cpu"] = contender, usage.cpu(stage.postgres) - database
    figures["peak"] = max(peaks, key=sum)
    figures["embedded"] = stage.standin()["bytes"]
