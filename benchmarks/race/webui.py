"""Open WebUI, offline, with its quickest settings that still check who may read what."""

import json
import os
import secrets
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import psutil

from benchmarks.race import usage
from benchmarks.race.stage import GROUP, OTHER_GROUP, environment
from tests.servers import Server, eventually, free_port

PACKAGES = "open-webui==0.12.*", "pgvector", "psycopg2-binary"
STORES = "sqlite+chroma", "sqlite+pgvector", "postgres+chroma", "postgres+pgvector"
OFF = """
    ANONYMIZED_TELEMETRY LANGSMITH_TRACING ENABLE_OTEL ENABLE_VERSION_UPDATE_CHECK ENABLE_OLLAMA_API
    RAG_EMBEDDING_MODEL_AUTO_UPDATE RAG_RERANKING_MODEL_AUTO_UPDATE WHISPER_MODEL_AUTO_UPDATE
    ENABLE_PIP_INSTALL_FRONTMATTER_REQUIREMENTS ENABLE_COMMUNITY_SHARING ENABLE_WEB_SEARCH

    ENABLE_RETRIEVAL_QUERY_GENERATION ENABLE_SEARCH_QUERY_GENERATION ENABLE_TITLE_GENERATION
    ENABLE_TAGS_GENERATION ENABLE_FOLLOW_UP_GENERATION ENABLE_AUTOCOMPLETE_GENERATION
"""
ON = "OFFLINE_MODE HF_HUB_OFFLINE DO_NOT_TRACK SCARF_NO_ANALYTICS FROM_INIT_PY"
SPARED = """
    ENABLE_PERSISTENT_CONFIG ENABLE_COMPRESSION_MIDDLEWARE ENABLE_API_OUTLET_FILTERS ENABLE_PLUGINS
    ENABLE_MEMORIES ENABLE_CODE_INTERPRETER ENABLE_AUTOMATIONS ENABLE_CALENDAR
"""
TUNING = {
    **dict.fromkeys(SPARED.split(), "false"),
    "ENABLE_BASE_MODELS_CACHE": "true",
    "MODELS_CACHE_TTL": "86400",
}


@dataclass(frozen=True)
class Door:
    """Its chat route. With no `chat_id`, nothing is saved."""

    port: int
    token: str
    model: str
    knowledge: str
    path = "/api/chat/completions"
    word = b'"delta"'

    def body(self, message):
        return {
            "model": self.model,
            "stream": True,
            "messages": [{"role": "user", "content": message}],
            "files": [{"type": "collection", "id": self.knowledge}],
        }

    def is_right(self, received, expected):
        sources, _, answer = received.partition(self.word)
        return b'"sources"' in sources and expected in answer and b"[DONE]" in answer


class WebUI:
    """One site, whose data outlives its server. `env` names the models, in Parloir's settings."""

    def __init__(self, stage, store, env, *, tuned=True):
        self.python = environment("open-webui", "--compile-bytecode", *PACKAGES, without="torch")
        name = f"webui_{secrets.token_hex(4)}"
        self.home, self.port = stage.home / name, free_port()
        self.home.mkdir()
        self.admin = {"email": "admin@example.org", "password": secrets.token_hex()}
        self.env = {
            **dict.fromkeys(OFF.split(), "false"),
            **dict.fromkeys(ON.split(), "true"),
            **(TUNING if tuned else {}),
            **_addresses(stage.url, env),
            **_storage(stage, store, name),
            "PATH": os.defpath,
            "HOME": str(self.home),
            "DATA_DIR": str(self.home),
            "STATIC_DIR": str(self.home / "static"),
            "ENV": "prod",
            "GLOBAL_LOG_LEVEL": "ERROR",
            "WEBUI_SECRET_KEY": secrets.token_hex(),
            "WEBUI_ADMIN_EMAIL": self.admin["email"],
            "WEBUI_ADMIN_PASSWORD": self.admin["password"],
            "BYPASS_MODEL_ACCESS_CONTROL": "true",
            "RAG_EMBEDDING_BATCH_SIZE": "32",
            "RAG_TOP_K": str(stage.passages),
        }

    @contextmanager
    def serve(self, workers=1):
        """As its container starts it. Meanwhile, `post` speaks as its admin."""
        command = [self.python, "-m", "uvicorn", "open_webui.main:app", f"--port={self.port}"]
        command += [f"--workers={workers}", "--timeout-worker-healthcheck=120", "--no-access-log"]
        log, url = self.home / "log", f"http://127.0.0.1:{self.port}"
        with (
            log.open("w") as output,
            subprocess.Popen(
                command, env=self.env, cwd=self.home, stdout=output, stderr=output
            ) as process,
            httpx.Client(base_url=f"{url}/api/v1", timeout=3600) as self.client,
        ):
            server = Server(url, process, log)

            def started():
                assert process.poll() is None, server.log
                with suppress(httpx.TransportError):
                    return self.client.get(f"{url}/health").is_success

            try:
                eventually(started, seconds=300)
                usage.settle(psutil.Process(process.pid))
                token = self.post("auths/signin", json=self.admin)["token"]
                self.client.headers["Authorization"] = f"Bearer {token}"
                yield server
            finally:
                process.terminate()

    def post(self, path, **request):
        response = self.client.post(path, **request)
        assert response.is_success, response.text
        return response.json()

    def knowledge(self, name, grants=()):
        form = {"name": name, "description": name, "access_grants": grants}
        return self.post("knowledge/create", json=form)["id"]

    def upload(self, knowledge, name, data):
        """Its id, once it has been read, split, embedded and stored."""
        form = {"metadata": json.dumps({"knowledge_id": knowledge})}
        path = "files/?process_in_background=false"
        return self.post(path, files={"file": (name, data)}, data=form)["id"]

    def furnish(self, stage):
        """The stage's two corpora, each for its group. Gives the door of a member of the first."""
        stage.standin(embed_delay=0)
        person = {"name": "Asker", "email": "asker@example.org", "password": secrets.token_hex()}
        asker = self.post("auths/add", json=person | {"role": "user"})
        for name, texts in [(OTHER_GROUP, stage.hidden_texts), (GROUP, stage.texts)]:
            group = self.post("groups/create", json={"name": name, "description": name})["id"]
            grant = {"principal_type": "group", "principal_id": group, "permission": "read"}
            knowledge = self.knowledge(name, [grant])
            sections = "".join(f"# {text[:30]}\n{text}\n\n" for text in texts)  # a chunk each
            self.upload(knowledge, "corpus.md", sections.encode())
        self.post(f"groups/id/{group}/users/add", json={"user_ids": [asker["id"]]})
        return Door(self.port, asker["token"], stage.env["OPENAI_MODEL"], knowledge)


def _addresses(standin, env):
    """Whatever is not named here goes to the stand-in as a proxy, which refuses it."""
    uses = "", "RAG_", "IMAGES_", "IMAGES_EDIT_", "AUDIO_STT_", "AUDIO_TTS_"
    return {
        **{f"{use}OPENAI_API_BASE_URL": env["OPENAI_BASE_URL"] for use in uses},
        **{f"{use}OPENAI_API_KEY": env["OPENAI_API_KEY"] for use in uses},
        **dict.fromkeys(["OLLAMA_BASE_URL", "HF_ENDPOINT", "http_proxy", "https_proxy"], standin),
        "no_proxy": "127.0.0.1",
        "OPENAI_API_CONFIGS": json.dumps({"0": {"model_ids": [env["OPENAI_MODEL"]]}}),
        "RAG_EMBEDDING_ENGINE": "openai",
        "RAG_EMBEDDING_MODEL": env["OPENAI_EMBED_MODEL"],
    }


def _storage(stage, store, name):
    database, vectors = store.split("+")
    stage.sql(f"CREATE DATABASE {name}")
    url = stage.database_url(name)
    return {
        **({"DATABASE_URL": url, "DATABASE_POOL_SIZE": "15"} if database == "postgres" else {}),
        "VECTOR_DB": vectors,
        "PGVECTOR_DB_URL": url,
        "PGVECTOR_INDEX_METHOD": "hnsw",
        "PGVECTOR_INITIALIZE_MAX_VECTOR_LENGTH": "768",
    }
