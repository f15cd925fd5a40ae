"""A throwaway site to break: Parloir on its own PostgreSQL, with Redis and the Gemini stand-in."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
import psycopg
from prometheus_client.parser import text_string_to_metric_families

import tests.settings  # noqa: F401 (it blanks the settings of any real site, such as DATABASE_URL)
from tests import programs
from tests.servers import ROOT, eventually, free_port, serve

MAX_STREAMS = 300
PACE = {"first_token": 0.4, "duration": 1.0, "chunks": 20, "embed_delay": 0.1}
HEALTHY = PACE | {"error_rate": 0, "hang_rate": 0, "cut_rate": 0}


class Site(ExitStack):
    def __enter__(self):
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="parloir-drill-")))
        self.port, self.redis_port, standin_port = free_port(), free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.standin = f"http://127.0.0.1:{standin_port}"
        self.http = self.enter_context(httpx.Client(headers={"Authorization": "Bearer drill"}))
        self.env = {
            "PARLOIR_HOME": str(self.home),
            "GEMINI_BASE_URL": self.standin,
            "GEMINI_API_KEY": "stand-in-key",
            "REDIS_URL": f"redis://127.0.0.1:{self.redis_port}",
            "PARLOIR_METRICS_TOKEN": "drill",
            "PARLOIR_MAX_STREAMS": str(MAX_STREAMS),
            "PARLOIR_TRUSTED_PROXIES": "127.0.0.1",
            "PARLOIR_RATE_STAFF": "1000000/m",
            "PARLOIR_RATE_PUBLIC": "6/h",
            "PARLOIR_DAILY_TOKENS_PUBLIC": str(10**12),
            "PARLOIR_DAILY_TOKENS_USER": str(10**12),
        }
        try:
            command = [sys.executable, "-m", "tests.standin", "--lenient", f"--port={standin_port}"]
            standin = self.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            self.callback(standin.terminate)
            eventually(lambda: programs.listening(standin_port))
            self.gemini()
            self.start_redis()
            self.start()
            self.token = self.run("issue_token", "e004")
        except BaseException:
            self.close()
            raise
        return self

    def run(self, *args):
        command = [sys.executable, ROOT / "manage.py", *args]
        return subprocess.check_output(command, env=os.environ | self.env, text=True).strip()

    def start(self):
        self.server = self.enter_context(serve(self.env, "--demo", port=self.port))

    def start_redis(self):
        self.redis = self.enter_context(programs.redis(self.redis_port))

    def gemini(self, **faults):
        self.http.post(f"{self.standin}/control", json=HEALTHY | faults).raise_for_status()

    def postmaster(self):
        """PostgreSQL's pid."""
        return int((self.home / "postgres/postmaster.pid").read_text().split()[0])

    def stored_turns(self):
        """Those whose end was stored too."""
        sockets = str(self.home / "postgres/sockets")
        with psycopg.connect(host=sockets, user="parloir", dbname="postgres") as db:
            return {id for (id,) in db.execute("SELECT id FROM assistant_turn WHERE reply <> ''")}

    def held(self):
        """What an idle server should have none of."""
        page = self.http.get(f"{self.url}/metrics").text
        values = {
            f.name: f.samples[0].value for f in text_string_to_metric_families(page) if f.samples
        }
        connections = psutil.Process(self.server.process.pid).net_connections()
        return {
            "streams": values["parloir_open_streams"],
            "tasks": values["parloir_tasks"] - 1,  # less this request's own
            "database connections": values["parloir_database_connections"],
            "Gemini calls": self.http.get(f"{self.standin}/control").json()["open_streams"],
            "client connections": sum(
                c.laddr.port == self.port and bool(c.raddr) for c in connections
            )
            - 1,
        }

    def megabytes(self):
        return psutil.Process(self.server.process.pid).memory_info().rss / 2**20
