"""What every contender runs against: one database, one stand-in, one set of questions."""

import itertools
import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import httpx
import psutil
import psycopg

from benchmarks.race.load import Door
from tests.servers import ROOT, free_port, serve

FRAGMENTS, CHARACTERS = 1000, 12_000
ASKER, GROUP, OTHER_GROUP = "e004", "Engineering", "Board"
SIGNATURE = " (peer)"
PEERS = {
    "google-genai": "google-genai[aiohttp]==3.12.*",
    "pydantic-ai": "pydantic-ai-slim[google]==2.85.* aiohttp",
    "django-ai-assistant": "django-ai-assistant==0.4.* langchain-google-genai",
}


@dataclass
class Stage:
    env: dict
    home: Path
    url: str  # the stand-in's
    model: psutil.Process  # the stand-in
    postgres: psutil.Process

    def __post_init__(self):
        self.texts, self.hidden_texts = _corpus(seed=1), _corpus(seed=3)
        self.questions = _questions(self.texts)
        self.restricted = False

    @cached_property
    def token(self):
        return manage(self.env, "issue_token", ASKER)

    @property
    def passages(self):
        """How many of them hold as much text as Parloir's budget."""
        budget = int(self.env["PARLOIR_PASSAGE_CHARACTERS"])
        return round(budget / statistics.mean(map(len, self.texts)))

    def standin(self, **behaviour):
        """Change the stand-in's pace, and take its counters."""
        counters = httpx.get(f"{self.url}/control").json()
        httpx.post(f"{self.url}/control", json=behaviour | {"reset": True}).raise_for_status()
        return counters

    def passages_sent(self):
        """The characters of the corpus in the first requests since the counters were taken."""
        sent = httpx.get(f"{self.url}/requests").text
        assert not any(text in sent for text in self.hidden_texts), "A hidden passage was sent."
        return sum(len(text) * sent.count(text) for text in self.texts)

    def store(self, name, texts, *options):
        corpus = self.home / f"{name}.jsonl"
        rows = ({"title": text[:30], "content": text} for text in texts)
        corpus.write_text("\n".join(map(json.dumps, rows)))
        manage(self.env, "knowledge_import", corpus, *options)

    def restrict(self):
        """From now on the corpus is for the asker's group, beside one for another group."""
        if self.restricted:
            return
        self.restricted = True
        self.env |= {"OIDC_ISSUER": self.url, "OIDC_CLIENT_ID": "a", "OIDC_CLIENT_SECRET": "b"}
        script = f"from benchmarks.race.office import enrol; enrol{ASKER, GROUP, OTHER_GROUP}"
        manage(self.env, "shell", "-c", script)
        corpora = [("corpus", self.texts, GROUP), ("hidden", self.hidden_texts, OTHER_GROUP)]
        for name, texts, group in corpora:
            self.store(name, texts, "--audience=staff", f"--collection={name}", f"--group={group}")
        self.sql("VACUUM FULL ANALYZE")  # as if it had never been public

    def database_url(self, name):
        from config.database.postgres import DATABASE

        return f"postgresql://{DATABASE['USER']}@/{name}?host={DATABASE['HOST']}"

    def sql(self, statement):
        with psycopg.connect(self.database_url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def serve(self, name, form="first"):
        if name == "parloir":
            return serve(self.env)
        module = f"with_{name.replace('-', '_')}" if name in PEERS else name
        python = sys.executable
        if name in PEERS:
            python = environment(name, "-r", ROOT / "pyproject.toml", *PEERS[name].split())
        env = self.env | {"PEER": module, "FORM": form, "LANGSMITH_TRACING": "false"}
        env |= {"PASSAGES": str(self.passages), "SIGNATURE": SIGNATURE}
        env["PGOPTIONS"] = "-c hnsw.iterative_scan=relaxed_order"  # to walk past hidden passages
        env["ASGI_THREADS"] = "600"  # django-ai-assistant keeps one for each open stream
        return serve(env, command=[python, "-m", "benchmarks.peers"])

    def door(self, server, kind="visitor", name="parloir", form="first"):
        port = int(server.url.rpartition(":")[2])
        signature = b"" if name == "parloir" else SIGNATURE.encode()
        if kind != "visitor":
            return Door(port, "/api/v1/ai/chat/stream", self.token, signature)
        route = "plain" if form == "view" else "stream"
        return Door(port, f"/public/ai/chat/{route}", "", signature)


@contextmanager
def stage(provider="gemini", characters=CHARACTERS):
    """With the sample data, and a corpus that is public until `restrict` is called."""
    with empty_stage(provider, characters) as common:
        manage(common.env, "demo")
        common.store("corpus", common.texts, "--audience=public")
        common.sql("VACUUM ANALYZE")
        yield common


@contextmanager
def empty_stage(provider, characters):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as stack:
        os.environ["PARLOIR_HOME"] = home = stack.enter_context(tempfile.TemporaryDirectory())
        from config.database import postgres

        stack.enter_context(postgres.running())
        port = free_port()
        standin = [sys.executable, "-m", "tests.standin", "--lenient", "--port", str(port)]
        standin += ["--provider", provider]
        process = stack.enter_context(subprocess.Popen(standin, stdout=subprocess.PIPE, text=True))
        stack.callback(process.terminate)
        env = dict(setting.split("=") for setting in process.stdout.readline().split()) | {
            "DATABASE_URL": "",
            "REDIS_URL": "",
            "PARLOIR_MODE": provider,
            "GEMINI_VERTEX_PROJECT": "",
            "PARLOIR_PASSAGE_CHARACTERS": str(characters),
            # Every limit is counted and checked, but one caller plays the whole crowd.
            "PARLOIR_RATE_STAFF": "1000000/m",
            "PARLOIR_RATE_PUBLIC": "1000000/m",
            "PARLOIR_DAILY_TOKENS_USER": str(10**12),
            "PARLOIR_DAILY_TOKENS_PUBLIC": str(10**12),
            "PARLOIR_MONTHLY_BUDGET": str(10**6),
            "PARLOIR_MAX_STREAMS": "5000",
            "PARLOIR_GRACE_SECONDS": "1",
        }
        pid = int((postgres.DATA / "postmaster.pid").read_text().split()[0])
        url = f"http://127.0.0.1:{port}"
        yield Stage(env, Path(home), url, psutil.Process(process.pid), psutil.Process(pid))


def _corpus(seed):
    """Passages of about 500 characters, in the words of the sample handbook."""
    handbook = " ".join(page.read_text() for page in sorted(ROOT.glob("assistant/demo/*/*.md")))
    # By chance, "rtt of … and …" would set the stand-in off on its HR chain.
    words = [word for word in re.findall(r"[a-z]{2,}", handbook.lower()) if word != "rtt"]
    draw = random.Random(seed)
    return [" ".join(draw.choices(words, k=90)) + "." for _ in range(FRAGMENTS)]


def _questions(texts):
    draw = random.Random(2)
    for n in itertools.count():  # numbered, so that no answer comes from the cache
        start = draw.randrange(70)
        yield f"{' '.join(draw.choice(texts).split()[start : start + 12])} {n}?"


def manage(env, *args):
    command = [sys.executable, "manage.py", *args]
    return subprocess.check_output(command, env=os.environ | env, text=True).strip()


def environment(name, *wanted, without=""):
    """The Python of a virtual environment of that name, with these packages."""
    folder = ROOT / "benchmarks" / ".peers" / name
    python, uv = folder / "bin" / "python", [sys.executable, "-m", "uv", "--quiet"]
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    install = [*uv, "pip", "install", "--python", python, "--excludes", "-", *wanted]
    subprocess.run(install, input=without, text=True, check=True)
    return python
