"""`make bench`: Parloir beside its peers. It takes about a quarter of an hour."""

import argparse
import json
from pathlib import Path

import uvloop

from benchmarks.race import report
from benchmarks.race.measures import Contender
from benchmarks.race.stage import PEERS, stage

CONTENDERS = ["parloir", *PEERS, "bare"]
RATES = [10, 20, 30, 40, 50, 60, 80, 100, 120, 140, 160, 180, 200, 240]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=CONTENDERS)
parser.add_argument("--rates", nargs="*", type=int, default=RATES, help="new streams a second")
parser.add_argument("--seconds", type=int, default=15, help="of each run under a light load")
parser.add_argument("--chart", type=Path, help="where to write the SVG")
options = parser.parse_args()


async def measure(contender, name, form):
    # django-ai-assistant keeps a thread for each open stream, so only slow askers are fair to it.
    figures = {kind: await contender.light(kind, 4, options.seconds) for kind in contender.floor}
    if name == "parloir":
        figures["repeated_ms"] = await contender.repeated()
    if form == "first":
        figures["load"] = await contender.load(options.rates)
    return figures


results = {}
with stage() as common:
    for name in options.only:
        for form in ["first", "tool"] if name in PEERS else ["first"]:
            print(f"{name}, search {form}:", flush=True)
            with common.serve(name, form) as server:
                figures = uvloop.run(measure(Contender(common, server, form), name, form))
            print(" ", json.dumps(figures), flush=True)
            results[name, form] = figures
print(report.table(results))
if options.chart:
    options.chart.write_text(report.chart(results))
