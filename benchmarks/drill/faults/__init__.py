"""Every fault, by name, in the order of the table."""

from benchmarks.drill.fault import Fault
from benchmarks.drill.faults import disk, migration, models, peers, server, sources, worker

FAULTS = {
    name: each
    for module in (server, peers, sources, worker, migration, models, disk)
    for name, each in vars(module).items()
    if isinstance(each, Fault)
}
