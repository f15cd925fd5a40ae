"""An operator's installation: a virtual environment, a data folder and the files to import."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

ROOT = Path(__file__).resolve().parents[2]
# Keeps the embedded server up until its input closes, and migrates nothing.
HOLD = """
from config.database import postgres
with postgres.running():
    print(postgres.DATABASE["HOST"], flush=True)
    open(0).read()
"""


@dataclass
class Site:
    folder: Path
    standin: object
    port: int
    home: str = "home"

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def parloir(self):
        return self.folder / "venv/bin/parloir"

    @property
    def env(self):
        return {
            "PARLOIR_HOME": str(self.folder / self.home),
            "PARLOIR_URL": self.url,
            "PARLOIR_HANDOFF_EMAILS": "team@example.org",
            "PARLOIR_RATE_STAFF": "9999/m",
            "PARLOIR_RATE_PUBLIC": "9999/m",
            "EMAIL_URL": f"filemail:///{self.folder}/mail",
            "GEMINI_BASE_URL": self.standin.url,
            "GEMINI_API_KEY": self.standin.key,
        }

    def run(self, *args, check=True):
        command, env = [self.parloir, *map(str, args)], os.environ | self.env
        return subprocess.run(
            command, env=env, check=check, stdout=subprocess.PIPE, text=True
        ).stdout

    def import_files(self, name):
        for folder in sorted((self.folder / name).glob("*")):
            # Among real files, a few are refused.
            report = self.run("knowledge_import", folder, "--audience", folder.name, check=False)
            print(" ", re.search(r"(?m)^Files: .*", report)[0], flush=True)

    @contextmanager
    def database(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", HOLD]
        with subprocess.Popen(command, cwd=ROOT, env=os.environ | self.env, **pipes) as holder:
            host = holder.stdout.readline().strip()
            assert host, "PostgreSQL did not start."
            with psycopg.connect(
                host=host, user="parloir", dbname="postgres", autocommit=True
            ) as db:
                yield db


def value(database, query, *params):
    return database.execute(query, params or None).fetchone()[0]
