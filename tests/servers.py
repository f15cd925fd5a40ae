"""Real `parloir up` processes for tests and benchmarks."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    output: Path

    @property
    def log(self):
        return self.output.read_text()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=10):
    """Poll until `condition()` is true, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.03)
    return value


@contextmanager
def serve(env, *args, port=None, command=(sys.executable, ROOT / "manage.py"), seconds=90):
    port = port or free_port()
    inherited = {name: value for name, value in os.environ.items() if "DJANGO_" not in name}
    with tempfile.NamedTemporaryFile(suffix=".log") as output:
        process = subprocess.Popen(
            [*command, "up", "--port", str(port), *args],
            env=inherited | {"PYTHONUNBUFFERED": "1"} | env,
            stdout=output,
            stderr=output,
        )
        server = Server(f"http://127.0.0.1:{port}", process, Path(output.name))
        try:
            with httpx.Client() as client:
                eventually(lambda: _is_up(server, client), seconds)
            yield server
        finally:
            process.terminate()
            process.wait(40)


def _is_up(server, client):
    assert server.process.poll() is None, server.log
    try:
        return client.get(f"{server.url}/healthz").is_success
    except httpx.TransportError:
        return False
