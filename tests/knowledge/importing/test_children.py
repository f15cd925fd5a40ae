"""The readers' child processes: reuse, crashes and limits."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from knowledge.importing import children, limits


def ends(pid):
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


def test_child_is_used_again_whatever_it_prints_and_replaced_once_it_has_idled(monkeypatch):
    first = children.call(os.getpid)
    assert children.call(os.write, 1, b"noise") == 5
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0.01)
    assert children.call(os.getpid) == first != os.getpid()
    monkeypatch.undo()
    assert ends(first)
    assert children.call(os.getpid) != first


def test_crash_is_named_and_harms_no_other_call():
    with ThreadPoolExecutor() as threads:
        other = threads.submit(children.call, time.sleep, 0.3)
        with pytest.raises(children.Crashed, match="Abort"):
            children.call(os.abort)
        assert other.result() is None


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no such limit")
def test_memory_is_limited():
    with pytest.raises(MemoryError):
        children.call(bytearray, limits.READING_BYTES)


def test_busy_child_ends_when_its_parent_is_killed():
    work = "import os, time; os.kill(os.getppid(), 9); time.sleep(60)"
    script = f"""
import os
from knowledge.importing.children import call
print(call(os.getpid), flush=True)
call(exec, {work!r})
"""
    assert ends(int(subprocess.run([sys.executable, "-c", script], capture_output=True).stdout))
