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
    lines = tracemalloc.take_snapshot().statistics("lineno")
    sizes = {str(line.traceback).rpartition("site-packages/")[2]: line.size for line in lines}
    draft = Path(os.environ["PARLOIR_HOME"], "trace.new")
    draft.write_text(json.dumps(sizes))
    draft.rename(draft.with_suffix(".json"))


signal.signal(signal.SIGUSR1, note)
main()
