"""Every other door on small and large input, with a stand-in that answers at once."""

import base64
import itertools
import json
import statistics
import time

import httpx

from benchmarks.race.stage import manage, stage

SEED = """
import json
from django.contrib.auth.models import User
from django.test import Client
from assistant.models import Conversation, Turn

found = {}
for name, conversations, turns in [("e001", 1, 1), ("e002", 2000, 250)]:
    user, text = User.objects.get(username=name), "A sentence of an answer. " * 20
    made = Conversation.objects.bulk_create(
        Conversation(user=user, title="A question") for _ in range(conversations)
    )
    source = {"n": 1, "title": "A page", "url": None, "content": text}
    result = {"passages": [source] * 4}
    step = {"tool": "search_knowledge", "args": {"query": "A"}, "ok": True, "result": result}
    answer = {"reply": text, "html": f"<p>{text}</p>", "sources": [source], "steps": [step]}
    Turn.objects.bulk_create(
        Turn(conversation=made[0], question="A question?", **answer) for _ in range(turns)
    )
    browser = Client()
    browser.force_login(user)
    found[name] = [browser.cookies["sessionid"].value, str(made[0].pk)]
print(json.dumps(found))
"""
SIZES = {
    "`/me/ai`": "1 and 2,000 conversations",
    "`/me/ai/ID`": "2 and 500 messages",
    "`conversations/ID`": "2 and 500 messages",
    "`chat`, going on": "2 and 500 messages",
    "`chat`": "40 and 4,000 characters",
    "`chat`, spoken": "1 kB and the largest clip",
    "`stt`": "1 kB and the largest clip",
    "`tts`": "20 and 2,000 characters",
    "`translate`": "20 and 2,000 characters",
    "`knowledge/search`": "40 and 4,000 characters",
}
numbers = itertools.count()


def words(size):
    """Never the same twice, so that no cache answers."""
    return f"{next(numbers)} {'how many days of leave can I carry over ' * 100}"[:size]


def requests(conversation, large):
    clip = base64.b64encode(bytes(537_600 if large else 750)).decode()
    audio, size = {"mime": "audio/webm", "data": clip}, 100 if large else 1
    return [
        ("/me/ai", None),
        (f"/me/ai/{conversation}", None),
        (f"/api/v1/ai/conversations/{conversation}", None),
        ("/api/v1/ai/chat", lambda: {"message": words(40), "conversation": conversation}),
        ("/api/v1/ai/chat", lambda: {"message": words(40 * size)}),
        ("/api/v1/ai/chat", lambda: {"audio": audio}),
        ("/api/v1/ai/stt", lambda: {"audio": audio}),
        ("/api/v1/ai/tts", lambda: {"text": words(20 * size)}),
        ("/api/v1/ai/translate", lambda: {"text": words(20 * size), "target_lang": "fr"}),
        ("/api/v1/knowledge/search", lambda: {"query": words(40 * size)}),
    ]


def milliseconds(client, path, body):
    responses = [client.post(path, json=body()) if body else client.get(path) for _ in range(11)]
    return 1000 * statistics.median(r.raise_for_status().elapsed.total_seconds() for r in responses)


def column(url, session, conversation, large):
    cookies = {"sessionid": session, "csrftoken": "a" * 32}
    with httpx.Client(base_url=url, cookies=cookies, headers={"X-CSRFToken": "a" * 32}) as client:
        return [milliseconds(client, *request) for request in requests(conversation, large)]


with stage() as common:
    seeded = json.loads(manage(common.env, "shell", "-v0", "-c", SEED))
    started = time.perf_counter()
    with common.serve("parloir") as server:
        print(f"Start-up: {time.perf_counter() - started:.1f} s")
        small = column(server.url, *seeded["e001"], large=False)
        large = column(server.url, *seeded["e002"], large=True)
print("| Door | Input | Small | Large | Ratio |\n|---|---|---|---|---|")
for (door, sizes), a, b in zip(SIZES.items(), small, large, strict=True):
    print(f"| {door} | {sizes} | {a:.0f} ms | {b:.0f} ms | {b / a:.1f} |")
