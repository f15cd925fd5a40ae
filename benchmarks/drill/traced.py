"""`parloir`, which on each SIGUSR1 writes down what has been allocated since the first, by line."""

import gc
import json
import os
import signal
import tracemalloc
from pathlib import Path

from config.cli import main


def note(number, frame):
    gc.collect()
    tracemalloc.start()
    own = [tracemalloc.Filter(False, name) for name in (__file__, tracemalloc.__file__)]
    lines = tracemalloc.take_snapshot().filter_traces(own).statistics("lineno")
    sizes = {"/".join(str(line.traceback).split("/")[-3:]): line.size for line in lines}
    draft = Path(os.environ["PARLOIR_HOME"], "trace.new")
    draft.write_text(json.dumps(sizes))
    draft.rename(draft.with_suffix(".json"))


signal.signal(signal.SIGUSR1, note)
main()
