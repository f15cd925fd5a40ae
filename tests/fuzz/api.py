"""`python -m tests.fuzz.api [OPTION]…` runs schemathesis on a demo site of its own.

schemathesis also loads this file for its hook, which supplies real ids and credentials.
"""

import base64
import json
import os
import random
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

import httpx
import schemathesis

from tests.servers import ROOT, serve
from tests.standin import StandIn

CHECKS = [
    *("not_a_server_error", "status_code_conformance"),
    *("content_type_conformance", "response_schema_conformance"),
]
TOKENS = """from tests.clients import bearer
print(*(bearer(name)["Authorization"] for name in ("admin", "other")), sep="\\n")"""
FILE = {"file": ("notes.txt", b"The shop opens at nine.")}
NAMES = ["a.txt", "b/c.md", "d.csv", "e.html", "f.pdf", "g.docx"]
CLIP = {"mime": "audio/wav", "data": base64.b64encode(b"RIFF" * 20).decode()}


@cache
def real(method, path):
    """Values that open something, by the name of their field. Each operation has its own."""
    site, own, _ = json.loads(os.environ["FUZZ_SITE"])
    with httpx.Client(base_url=site, headers={"Authorization": own}, timeout=60) as client:
        door = "/public/ai" if path.startswith("/public/") else "/api/v1/ai"
        answer = client.post(f"{door}/chat", json={"message": "How much leave do I get?"}).json()
        turn = {"conversation": answer["conversation"], "turn": answer["turn"]}
        upload = client.post("/api/v1/ai/attachments", files=FILE).json()["id"]
    return turn | {
        **{"id": turn["conversation"], "conversations": [turn["conversation"]]},
        **{"replace": turn["turn"], "attachments": [upload], "approval": None, "audio": None},
        **dict.fromkeys(["assistant", "model", "slug"], "default"),
        **{"lang": "auto", "target_lang": "fr", "url": "https://shop.example/a"},
        **{"collection": "General", "n": 1, "email": "ana@shop.example"},
        **dict.fromkeys(["response_format", "tool_choice", "function_call"]),
    }


@schemathesis.hook
def before_call(context, case, kwargs):
    _, own, other = json.loads(os.environ["FUZZ_SITE"])
    case.headers["Authorization"] = random.choices([own, other, ""], [18, 1, 1])[0]
    known = real(case.method, case.path)
    if case.path.endswith("/stt"):
        known = {"audio": CLIP}
    if "/attachments/" in case.path:
        known = {"id": known["attachments"][0]}
    for fields in (case.path_parameters, case.query, case.body):
        for name in [*fields] if isinstance(fields, dict) else ():
            if name in known and random.random() < 0.85:
                fields[name] = known[name]
    if case.media_type == "multipart/form-data" and random.random() < 0.7:
        kwargs["files"] = {"file": (random.choice(NAMES), ascii(case.body))}
    if "/documents/" in case.path and random.random() < 0.7:
        case.path_parameters["key"] = random.choice(NAMES)
    match case.body:
        case {"messages": list(messages)} if random.random() < 0.7:
            messages.append({"role": "user", "content": "And sick leave?"})
        case dict() if "/ai/chat" in case.path and random.random() < 0.7:
            case.body["message"] = case.body.get("message") or "And sick leave?"
            case.body.update(conversation=known["conversation"], history=None)
    if random.random() < (0.3 if "delete" in f"{case.method} {case.path}".lower() else 0.03):
        real.cache_clear()


def main():
    (model := StandIn()).start()
    import_module("tests.settings")  # a throwaway data folder, and none of the developer's settings
    with tempfile.TemporaryDirectory() as folder:
        env = {
            "DJANGO_SETTINGS_MODULE": "tests.fuzz.settings",
            "GEMINI_BASE_URL": model.url,
            "GEMINI_API_KEY": model.key,
            "PARLOIR_DAILY_TOKENS_USER": str(10**9),
        }
        with serve(env, "--demo") as server:
            shell = [sys.executable, ROOT / "manage.py", "shell", "-v0", "-c", TOKENS]
            tokens = subprocess.check_output(shell, env=os.environ | env, text=True).splitlines()
            site = json.dumps([server.url, *tokens])
            hooks = {"SCHEMATHESIS_HOOKS": "tests.fuzz.api", "PYTHONPATH": str(ROOT)}
            run = [Path(sys.executable).with_name("st"), "run", f"{server.url}/api/schema"]
            options = [
                "--checks",
                ",".join(CHECKS),
                "--phases=coverage,fuzzing",
                "-n30",
                *sys.argv[1:],
            ]
            status = subprocess.call(
                [*run, *options], env=os.environ | hooks | {"FUZZ_SITE": site}, cwd=folder
            )
            Path(sys.prefix, "fuzz-server.log").write_text(server.log)
    model.stop()
    return f"The stand-in refused: {model.refused[:5]}" if model.refused else status


if __name__ == "__main__":
    sys.exit(main())
