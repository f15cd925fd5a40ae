"""A real embedder on OpenAI's wire, which keeps each text's vector on disk.

python embedder.py MODEL FILE PORT, in an environment with sentence-transformers.
"""

import hashlib
import sqlite3
import sys

import numpy as np
from aiohttp import web
from sentence_transformers import SentenceTransformer

NAME, FILE, PORT = sys.argv[1:]
store = sqlite3.connect(FILE)
store.execute("CREATE TABLE IF NOT EXISTS v (k PRIMARY KEY, v)")
model = SentenceTransformer(NAME, model_kwargs={"dtype": "float32"})


def key(text):
    return hashlib.sha1((NAME + text).encode()).hexdigest()


def stored(text):
    row = store.execute("SELECT v FROM v WHERE k = ?", [key(text)]).fetchone()
    return row and np.frombuffer(row[0], "f4").tolist()


async def embeddings(request):
    texts = (await request.json())["input"]
    if new := [text for text in dict.fromkeys(texts) if not stored(text)]:
        vectors = model.encode(new, batch_size=4, normalize_embeddings=True)
        with store:
            rows = zip(map(key, new), map(np.ndarray.tobytes, vectors), strict=True)
            store.executemany("INSERT INTO v VALUES (?, ?)", rows)
    data = [{"index": n, "embedding": stored(text)} for n, text in enumerate(texts)]
    return web.json_response({"data": data})


app = web.Application(client_max_size=2**24)
app.router.add_post("/v1/embeddings", embeddings)
web.run_app(app, host="127.0.0.1", port=int(PORT), print=lambda _: print("ready", flush=True))
