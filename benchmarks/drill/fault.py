"""A fault runs while questions keep arriving, asserts what must hold, and may return a note."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.drill.site import Site


@dataclass(frozen=True)
class Fault:
    title: str
    strike: Callable
    outcomes: frozenset[str]  # those that the steady questions may have
    site: type[Site]


def fault(title, may="", site=Site):
    return lambda strike: Fault(title, strike, frozenset(["answered", *may.split()]), site)
