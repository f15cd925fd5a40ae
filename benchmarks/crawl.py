"""Times the crawl of a made-up site on loopback, and chat's first word meanwhile.

python -m benchmarks.crawl [--only speed|memory|chat]
"""

import argparse
import asyncio
import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager

import psutil
from aiohttp import web

from benchmarks.race import usage
from benchmarks.race.load import steadily
from benchmarks.race.measures import Contender
from benchmarks.race.stage import stage
from tests.servers import ROOT, free_port

SELF = [sys.executable, "-m", "benchmarks.crawl"]


def serve_site(port):
    """`/NAME/COUNT/` is a site of that many pages, with a menu, a footer and four sections each."""
    handbook = " ".join(page.read_text() for page in sorted(ROOT.glob("assistant/demo/*/*.md")))
    words = re.findall(r"[a-z]{2,}", handbook.lower())

    async def page(request):
        count, name = int(request.match_info["count"]), request.match_info["name"] or "0"
        if not name.isdecimal():
            return web.Response(status=404)
        if request.headers.get("If-None-Match") == '"1"':
            return web.Response(status=304)
        n, draw = int(name), random.Random(request.path)
        targets = [*range(1, 31), *range(10 * n + 1, 10 * n + 11), draw.randrange(1, count)]
        menu = "".join(f'<li><a href="{t}">Page {t}</a>' for t in targets if t < count)
        sections = "".join(
            f"<h2 id=s{s}>{draw.choice(words)}</h2><p>{' '.join(draw.choices(words, k=90))}."
            for s in range(4)
        )
        html = f"<title>Page {n}</title><nav><ul>{menu}</ul></nav>{sections}<div>© Acme</div>"
        return web.Response(text=html, content_type="text/html", headers={"ETag": '"1"'})

    app = web.Application()
    app.router.add_get("/{site}/{count}/{name:.*}", page)
    web.run_app(app, host="127.0.0.1", port=port, print=lambda _: print(flush=True))


def run_crawl(address, embed):
    """In a process of its own, as in the worker."""
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    from knowledge.embedding.indexing import embed_pending
    from knowledge.models import Source
    from knowledge.sources.site.crawling import crawl
    from knowledge.sources.site.options import Options

    def cpu():
        return sum(usage.own_cpu(psutil.Process()).values())

    source, _ = Source.objects.get_or_create(kind="site", address=address)
    print(flush=True)
    started, used = time.perf_counter(), cpu()
    counts = Counter(str(each.status) for each in crawl(source, Options(guarded=False, delay=0)))
    figures = {
        "seconds": round(time.perf_counter() - started, 1),
        "cpu_seconds": round(cpu() - used, 1),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }
    if embed:
        embed_pending()
    print(json.dumps({**counts, **figures}))


@contextmanager
def child(*args, env=None):
    """It has started once it prints a line."""
    env = os.environ | (env or {})
    with subprocess.Popen([*SELF, *args], env=env, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.terminate()


def crawled(common, address, *args):
    with child("--crawl", address, *args, env=common.env) as process:
        return json.loads(process.stdout.readline())


def speed(common, site):
    print("1,000 pages:", crawled(common, f"{site}/speed/1000/", "--embed"))
    common.standin()
    print("Again, unchanged:", crawled(common, f"{site}/speed/1000/", "--embed"))
    print("Calls to the model in that run:", common.standin()["calls"])


def memory(common, site):
    for count in 1000, 10_000:
        print(f"{count:,} pages:", crawled(common, f"{site}/memory/{count}/"))


def chat(common, site):
    """The server's worker embeds what the crawl stores, as it would."""
    with common.serve("parloir") as server:
        contender = Contender(common, [server.process], [common.door(server)])
        contender.pace(0.5)

        def first_word(seconds):
            before = sum(contender.processes[0].cpu_times()[:2])
            timings = asyncio.run(steadily(contender.ask, 4, seconds))
            used = sum(contender.processes[0].cpu_times()[:2]) - before
            print(f"  The server's CPU for each answer: {1000 * used / len(timings):.0f} ms")
            return 1000 * statistics.median(each.first_word for each in timings)

        first_word(3)  # to warm up
        idle = first_word(10)
        with child("--crawl", f"{site}/chat/20000/", env=common.env) as process:
            busy = first_word(30)
            assert process.poll() is None, "The crawl ended too soon."
    print(f"First word: {idle:.0f} ms idle, {busy:.0f} ms during a run, x{busy / idle:.2f}")


if __name__ == "__main__":
    parts = {"chat": chat, "speed": speed, "memory": memory}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.crawl", description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--serve", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--crawl", help=argparse.SUPPRESS)
    parser.add_argument("--embed", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        serve_site(options.serve)
    elif options.crawl:
        run_crawl(options.crawl, options.embed)
    elif not options.only:  # Each part has a database of its own.
        for name in parts:
            subprocess.run([*SELF, "--only", name], check=True)
    else:
        with child("--serve", str(port := free_port())), stage() as common:
            parts[options.only](common, f"http://127.0.0.1:{port}")
