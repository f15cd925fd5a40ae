"""The share of answerable questions whose answer is in the passages, with a real embedder."""

import json
import os
import subprocess
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from benchmarks.documents.importing import upload
from benchmarks.race.stage import environment, manage
from tests.servers import free_port

CANDIDATES = 100


@contextmanager
def embedder(model, vectors):
    """The settings that lead to it."""
    python, port = environment("embedder", "sentence-transformers>=5", "aiohttp"), free_port()
    command = [python, "-P", Path(__file__).with_name("embedder.py"), model, vectors, str(port)]
    env = os.environ | {"OMP_WAIT_POLICY": "passive"}  # or its threads spin on shared cores
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline(), "The embedder did not start."
            yield {"OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1", "OPENAI_EMBED_MODEL": model}
        finally:
            process.terminate()


def answerable(folder):
    lines = (folder / "questions.jsonl").read_text().splitlines()
    return [each for each in map(json.loads, lines) if each["answers"]]


def by_parloir(env, folder):
    """How many were found, by kind of question, and the characters given for all of them."""
    score = json.loads(manage(env, "knowledge_eval", "--json", folder))
    asked = Counter(each["kind"] for each in answerable(folder))
    found = {kind: round(share * asked[kind]) for kind, share in score["found_by_kind"].items()}
    return Counter(found, characters=score["characters"] * asked.total())


def by_webui(site, folder, budget):
    """The same, from its best chunks that fit the budget."""
    knowledge, refused = upload(site, folder)
    found = Counter(refused=refused)
    for question in answerable(folder):
        # Its model would rewrite a follow-up. Here it gets the previous question with it.
        before = [said["text"] for said in question["history"] if said["role"] == "user"][-1:]
        query = " ".join([*before, question["text"]])
        form = {"collection_names": [knowledge], "query": query, "k": CANDIDATES}
        given, room = [], budget
        for chunk in site.post("retrieval/query/collection", json=form)["documents"][0]:
            if len(chunk) <= room:
                given.append(_bare(chunk))
                room -= len(chunk)
        found["characters"] += budget - room
        phrases = [*map(_bare, question["answers"])]
        found[question["kind"]] += any(phrase in chunk for phrase in phrases for chunk in given)
    return found


def _bare(text):
    return "".join(filter(str.isalnum, text.casefold()))
