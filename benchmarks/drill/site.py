"""A throwaway site to break: Parloir on its own PostgreSQL, with Redis and peers on loopback."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
import psycopg
from prometheus_client.parser import text_string_to_metric_families

import tests.settings  # noqa: F401 (it blanks the settings of any real site, such as DATABASE_URL)
from benchmarks.drill.relay import Relay
from tests import programs
from tests.assistant.accounts.sso.provider import CLIENT, SECRET, Provider
from tests.mcp_server import Desk
from tests.servers import ROOT, eventually, free_port, serve
from tests.standin import StandIn

MAX_STREAMS, BUDGET, DISK_MB = 300, 1000, 200
SILENCE = 5  # seconds, in place of the five minutes that a local model is allowed
PACE = {"first_token": 0.4, "duration": 1.0, "chunks": 20, "embed_delay": 0.1}
HEALTHY = PACE | {"error_rate": 0, "hang_rate": 0, "cut_rate": 0}


class Unavailable(Exception):
    """This machine cannot make such a site."""


class Site(ExitStack):
    command = sys.executable, ROOT / "manage.py"

    def __init__(self, **settings):
        super().__init__()
        self.settings = settings

    def __enter__(self):
        try:
            self.folder = self._folder()
            (self.folder / "shelves").mkdir()
            self.home, self.port, self.redis_port = self.folder / "home", free_port(), free_port()
            self.url = f"http://127.0.0.1:{self.port}"
            self.http = self.enter_context(httpx.Client(headers={"Authorization": "Bearer drill"}))
            self._start_peers()
            self.env = self._environment() | self.settings
            self.start_redis()
            self.start()
            code = f"from benchmarks.drill.seed import seed; seed('{self.to_desk.url}/mcp')"
            self.token, self.other_token = self.run("shell", "-v0", "-c", code).split()
        except BaseException:
            self.close()
            raise
        return self

    def _folder(self):
        name = self.enter_context(tempfile.TemporaryDirectory(prefix="parloir-drill-"))
        return Path(name).resolve()

    def _start_peers(self):
        port = free_port()
        command = [sys.executable, "-m", "benchmarks.drill.standin", str(port)]
        self.callback(self.enter_context(subprocess.Popen(command)).terminate)
        eventually(lambda: programs.listening(port), 60)
        self.standin = StandIn(port)
        self.model()
        self.provider = self.host(Provider())
        self.to_provider = Relay(self.provider.server_port)
        self.provider.url = self.to_provider.url
        self.desk = self.enter_context(Desk().running(port := free_port()))
        self.to_desk = Relay(port)

    def _environment(self):
        return {
            "PARLOIR_HOME": str(self.home),
            "GEMINI_BASE_URL": self.standin.url,
            "GEMINI_API_KEY": self.standin.key,
            "REDIS_URL": f"redis://127.0.0.1:{self.redis_port}",
            "OIDC_ISSUER": self.provider.url,
            "OIDC_CLIENT_ID": CLIENT,
            "OIDC_CLIENT_SECRET": SECRET,
            "PARLOIR_FOLDER_ROOTS": str(self.folder / "shelves"),
            "PARLOIR_METRICS_TOKEN": "drill",
            "PARLOIR_MAX_STREAMS": str(MAX_STREAMS),
            "PARLOIR_TRUSTED_PROXIES": "127.0.0.1",
            "PARLOIR_RATE_STAFF": "1000000/m",
            "PARLOIR_RATE_PUBLIC": "6/h",
            "PARLOIR_DAILY_TOKENS_PUBLIC": str(10**12),
            "PARLOIR_DAILY_TOKENS_USER": str(10**12),
            "PARLOIR_MONTHLY_BUDGET": str(BUDGET),
        }

    def host(self, server):
        """Run one of the standard library's HTTP servers for as long as the site."""
        server.socket.listen(1024)
        threading.Thread(target=self.enter_context(server).serve_forever, daemon=True).start()
        self.callback(server.shutdown)
        return server

    def run(self, *args):
        env = os.environ | self.env | {"DJANGO_SETTINGS_MODULE": "config.settings"}
        return subprocess.check_output([*Site.command, *args], env=env, text=True)

    def start(self):
        running = serve(self.env, "--demo", port=self.port, command=self.command)
        self.server, self.idle_tasks = self.enter_context(running), 0

    def start_redis(self):
        self.redis = self.enter_context(programs.redis(self.redis_port))

    def model(self, **faults):
        self.http.post(f"{self.standin.url}/control", json=HEALTHY | faults).raise_for_status()

    def postmaster(self):
        """PostgreSQL's pid."""
        return int((self.home / "postgres/postmaster.pid").read_text().split()[0])

    def worker(self):
        """The job worker's process, if there is one."""
        for child in psutil.Process(self.server.process.pid).children():
            try:
                if "work" in child.cmdline():
                    return child
            except psutil.NoSuchProcess:
                continue
        return None

    def connect(self, database="postgres"):
        sockets = str((self.home / "postgres/sockets").resolve())
        return psycopg.connect(host=sockets, user="parloir", dbname=database, autocommit=True)

    def sql(self, query, *values):
        with self.connect() as database:
            cursor = database.execute(query, values or None)
            return cursor.fetchall() if cursor.description else []

    def stored_turns(self):
        """Those whose end was stored too."""
        return {id for (id,) in self.sql("SELECT id FROM assistant_turn WHERE reply <> ''")}

    def held(self):
        """What an idle server should have none of."""
        page = self.http.get(f"{self.url}/metrics").text
        values = {
            f.name: f.samples[0].value for f in text_string_to_metric_families(page) if f.samples
        }
        connections = psutil.Process(self.server.process.pid).net_connections()
        return {
            "streams": values["parloir_open_streams"],
            "tasks": values["parloir_tasks"] - self.idle_tasks - 1,  # less this request's own
            "database connections": values["parloir_database_connections"],
            "model calls": self.http.get(f"{self.standin.url}/control").json()["open_streams"],
            "client connections": sum(
                c.laddr.port == self.port and bool(c.raddr) for c in connections
            )
            - 1,
        }

    def megabytes(self):
        return psutil.Process(self.server.process.pid).memory_info().rss / 2**20


class OpenAISite(Site):
    def _environment(self):
        self.to_model = Relay(self.standin.port)
        own = {
            "OPENAI_BASE_URL": f"{self.to_model.url}/v1",
            "PARLOIR_MODEL_SILENCE_SECONDS": str(SILENCE),
        }
        return super()._environment() | self.standin.openai_settings | own


class SmallDiskSite(Site):
    """Its data and its temporary files are on a file system of their own, in memory."""

    def _folder(self):
        if os.geteuid() or not shutil.which("mount"):
            raise Unavailable("only root can mount a small disk to fill")
        folder = super()._folder()
        command = ["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "drill", folder]
        if (mount := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise Unavailable(f"no small disk could be mounted ({' '.join(mount.stderr.split())})")
        self.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
        return folder

    def _environment(self):
        return super()._environment() | {"TMPDIR": str(self.folder)}
