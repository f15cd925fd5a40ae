"""Times each door of a real server on a small and a large input, and prints a Markdown table."""

import argparse
from pkgutil import resolve_name

from benchmarks.doors import timing
from benchmarks.doors.site import running

# In this order, since the last four leave much knowledge, or work for the worker, behind.
DOORS = {
    "chat": "chat:page_and_api",
    "v1": "chat:completions",
    "mcp": "chat:mcp_call",
    "attachment": "chat:attachment",
    "sign-in": "signin:both_ways",
    "inbox": "admin:inbox",
    "sync": "knowledge:sync",
    "push": "knowledge:push",
    "document": "knowledge:document",
    "checks": "admin:checks",
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.doors", description=__doc__)
parser.add_argument("doors", nargs="*", metavar="DOOR", help=f"among {', '.join(DOORS)}")
chosen = parser.parse_args().doors or DOORS
if unknown := set(chosen) - set(DOORS):
    parser.error(f"no such door: {', '.join(sorted(unknown))}")

with running() as site, site.serving():
    print(timing.HEADER)
    for name in filter(chosen.__contains__, DOORS):
        # Imported only now, because they need the models.
        for row in timing.rows(site, resolve_name(f"benchmarks.doors.{DOORS[name]}")):
            print(row, flush=True)
