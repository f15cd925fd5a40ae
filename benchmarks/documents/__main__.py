"""Imports folders of `files/` and `questions.jsonl` into Parloir and Open WebUI, and asks both."""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.documents import finding, importing
from benchmarks.race.stage import CHARACTERS, empty_stage
from benchmarks.race.webui import STORES, WebUI
from tests.servers import ROOT

parser = argparse.ArgumentParser(prog="python -m benchmarks.documents", description=__doc__)
option = parser.add_argument
option("folders", nargs="+", type=Path, metavar="DIR")
option("--only", choices=["import", "found"])
option("--characters", type=int, default=CHARACTERS, help="of passages, for both")
option("--model", default="ibm-granite/granite-embedding-107m-multilingual", help="for found")
option("--vectors", type=Path, default=ROOT / "benchmarks/.peers/vectors.db", help="their cache")
option("--webui-store", choices=STORES, default=STORES[0])
options = parser.parse_args()
folders = [each.resolve() for each in options.folders if (each / "questions.jsonl").exists()]
if not folders:
    parser.error("No folder holds a questions.jsonl.")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def time_imports(stage):
    results = importing.compare(stage, WebUI(stage, options.webui_store, stage.env), folders)
    heading("", "Time", "CPU + PostgreSQL", "Peak memory + PostgreSQL", "Embedded", "Refused")
    for name, each in results.items():
        cpu, peak = "{:.1f} + {:.1f} s".format(*each["cpu"]), "{} + {} MB".format(*each["peak"])
        embedded = f"{each['embedded'] / 1e6:.1f} MB"
        row(name, f"{each['seconds']:.1f} s", cpu, peak, embedded, each["refused"])


def count_found(stage):
    with finding.embedder(options.model, options.vectors) as settings:
        env = stage.env | settings
        site = WebUI(stage, options.webui_store, env)
        results = {"parloir": {each: finding.by_parloir(env, each) for each in folders}}
        with site.serve():
            budget = options.characters
            results["open-webui"] = {each: finding.by_webui(site, each, budget) for each in folders}
    asked = {each: Counter(q["kind"] for q in finding.answerable(each)) for each in folders}
    kinds = sum(asked.values(), Counter())
    heading("", "Found", *(each.name for each in folders), *kinds, "Characters", "Refused")
    for name, found in results.items():
        whole = sum(found.values(), Counter())
        row(
            name,
            f"{sum(whole[kind] for kind in kinds) / kinds.total():.0%}",
            *(f"{sum(found[f][kind] for kind in kinds)}/{asked[f].total()}" for f in folders),
            *(f"{whole[kind]}/{count}" for kind, count in kinds.items()),
            f"{whole['characters'] / kinds.total():,.0f}",
            whole["refused"],
        )


with empty_stage("openai", options.characters) as stage:
    if options.only != "found":
        time_imports(stage)
    if options.only != "import":
        count_found(stage)
