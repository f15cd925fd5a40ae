"""`make bench`: Parloir beside its peers. docs/performance.md gives the method."""

import argparse
import json
from contextlib import contextmanager
from pathlib import Path

import uvloop

from benchmarks.race import report, webui
from benchmarks.race.measures import Contender
from benchmarks.race.stage import CHARACTERS, stage
from tests import programs
from tests.servers import free_port, serve

KINDS = ["visitor", "staff", "hr"]  # in this order, since staff find the corpus restricted
FORMS = {
    "parloir": ["first", "replicas"],
    "open-webui": ["first", "workers", "untuned"],
    "google-genai": ["first", "view", "tool"],
    "pydantic-ai": ["first", "tool"],
    "django-ai-assistant": ["first", "tool"],
    "bare": ["first"],
}
WIRES = {
    "openai": ["parloir", "open-webui"],
    "gemini": [name for name in FORMS if name != "open-webui"],
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
option = parser.add_argument
option("--only", nargs="+", choices=FORMS, help="by default, all that speak the provider's wire")
option("--provider", choices=WIRES, help="by default openai, unless --only needs gemini")
option("--kinds", nargs="+", choices=KINDS, default=KINDS)
option("--forms", nargs="+", choices=report.FORMS, default=FORMS["parloir"] + FORMS["open-webui"])
option("--characters", type=int, default=CHARACTERS, help="of passages, for every contender")
option("--rounds", type=int, default=3, help="of 80 answers, for the CPU")
option("--load", nargs="*", choices=KINDS, default=KINDS[:2], help="whose load to search for")
option("--no-load", action="store_const", const=[], dest="load")
option("--webui-store", choices=webui.STORES, default=webui.STORES[0])
option("--chart", type=Path, help="where to write the SVG")
options = parser.parse_args()
names = set(options.only or ())
provider = options.provider or ("openai" if names <= {*WIRES["openai"]} else "gemini")
if strangers := names - {*WIRES[provider]}:
    parser.error(f"{min(strangers)} does not speak {provider}'s wire: give it a run of its own.")


def entrants(kind):
    for name in options.only or WIRES[provider]:
        for form in FORMS[name]:
            wanted = form in options.forms or (name, form) == ("parloir", "first")
            # Open WebUI has neither visitors nor the HR tools, and the plain view has no staff.
            for_staff = name == "open-webui" or form == "replicas"
            only = "staff" if for_staff else "visitor" if form == "view" else kind
            if wanted and kind == only:
                yield name, form


@contextmanager
def running(common, kind, name, form):
    if name == "open-webui":
        site = webui.WebUI(common, options.webui_store, common.env, tuned=form != "untuned")
        with site.serve():
            door = site.furnish(common)
        common.sql("CHECKPOINT")
        with site.serve(2 if form == "workers" else 1) as server:
            yield Contender(common, [server.process], [door], kind)
    elif form == "replicas":
        port = free_port()
        env = common.env | {"REDIS_URL": f"redis://127.0.0.1:{port}"}
        with programs.redis(port) as redis, serve(env) as one, serve(env) as other:
            doors = [common.door(each, kind) for each in (one, other)]
            yield Contender(common, [redis, one.process, other.process], doors, kind)
    else:
        with common.serve(name, form) as server:
            door = common.door(server, kind, name, form)
            yield Contender(common, [server.process], [door], kind, form)


async def measure(contender, name, form):
    figures = await contender.cost(options.rounds)
    print(" ", json.dumps(figures), flush=True)
    if (name, contender.kind) == ("parloir", "visitor"):
        print(f"  A repeated question: {await contender.repeated()} ms", flush=True)
    if form != "tool" and contender.kind in options.load:
        figures["load"] = await contender.load(figures)
        print(" ", json.dumps(figures["load"]), flush=True)
    return figures


results = {}
with stage(provider, options.characters) as common:
    for kind in sorted(set(options.kinds), key=KINDS.index):
        if kind != "visitor":
            common.restrict()
        for name, form in entrants(kind):
            print(f"{name}{report.FORMS[form]}: {kind}", flush=True)
            with running(common, kind, name, form) as contender:
                figures = uvloop.run(measure(contender, name, form))
            results.setdefault(kind, {})[name, form] = figures
print(report.table(results))
if options.chart:
    options.chart.write_text(report.chart(results))
