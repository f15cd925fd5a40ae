"""`python -m tests.fuzz TARGET [SECONDS]` fuzzes one target, and prints each kind of failure.

A target has `seeds()`, and a `check(data)` that raises when a property does not hold.
"""

import importlib
import os
import sys
import time
import traceback
from pathlib import Path

import atheris
import django

SLOW = 2  # seconds of CPU for one input, with the cost of tracing it
TRACED = [
    *("assistant.llm", "assistant.gemini", "assistant.chat", "assistant.api.openai"),
    "knowledge.importing",
]


def main(name, seconds=180):
    corpus = Path(sys.prefix, "fuzz", name)  # kept, so that the next run goes on from this one
    corpus.mkdir(parents=True, exist_ok=True)
    os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", PARLOIR_HOME=f"{sys.prefix}/home")
    django.setup()
    target = importlib.import_module(f"tests.fuzz.{name}")
    for module in [each for name, each in sys.modules.items() if name.startswith(tuple(TRACED))]:
        _trace(module, module.__name__)
    failures, runs, end = {}, 0, time.process_time() + int(seconds)

    def run(data):
        nonlocal runs
        runs, started = runs + 1, time.process_time()
        try:
            target.check(data)
            assert time.process_time() - started < SLOW, "slow"
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            kind = type(error).__name__, frames[-1].filename, frames[-1].lineno
            if kind not in failures or len(data) < len(failures[kind][0]):
                failures[kind] = data, repr(error)
        if time.process_time() > end:
            for kind, (data, error) in failures.items():
                print(*kind, f"\n  {error[:700]}\n  check({data!r})")
            print(f"{name}: {runs} inputs in {seconds} s of CPU, {len(failures)} kinds of failure")
            sys.stdout.flush()
            os._exit(bool(failures))  # libFuzzer takes any other exit for a crash

    for number, seed in enumerate(target.seeds()):
        (corpus / str(number)).write_bytes(seed)
    options = [str(corpus), f"-max_len={target.LONGEST}", "-len_control=0", "-verbosity=0"]
    mutator = {"custom_mutator": target.mutate} if hasattr(target, "mutate") else {}
    atheris.Setup([sys.argv[0], *options], run, **mutator)
    atheris.Fuzz()


def _trace(holder, module):
    """Django has imported most of these already, so an import hook would come too late."""
    for each in vars(holder).values():
        if getattr(each, "__module__", None) == module:
            if isinstance(each, type):
                _trace(each, module)
            elif hasattr(each, "__code__"):
                atheris.instrument_func(each)


main(*sys.argv[1:])
