"""The doors that take a question: the staff's page and API, `/v1`, MCP tools and attachments."""

import base64
import json
from functools import cache, partial

from assistant.models import Conversation, Turn
from benchmarks.doors.texts import handbook, question
from benchmarks.doors.timing import Case, analyse
from tests.assistant.tools.mcp.conftest import connect
from tests.mcp_server import Desk

API = "/api/v1/ai"


def talk(conversation, turns):
    text = "A sentence of an answer. " * 20
    source = {"n": 1, "title": "A page", "url": None, "content": text}
    result = {"passages": [source] * 4}
    step = {"tool": "search_knowledge", "args": {"query": "A"}, "ok": True, "result": result}
    answer = {"reply": text, "html": f"<p>{text}</p>", "sources": [source], "steps": [step]}
    Turn.objects.bulk_create(
        Turn(conversation=conversation, question="A question?", **answer) for _ in range(turns)
    )
    analyse()


def page_and_api(site, large):
    user = site.user("e002" if large else "e001")
    made = Conversation.objects.bulk_create(
        Conversation(user=user, title="A question") for _ in range(2000 if large else 1)
    )
    talk(made[0], 250 if large else 1)
    client, key, size = site.browser(user), str(made[0].pk), 100 if large else 1
    clip = base64.b64encode(bytes(537_600 if large else 750)).decode()
    audio = {"mime": "audio/webm", "data": clip}

    def post(route, **body):
        return client.post(f"{API}/{route}", json=body)

    messages, clips = "2 and 500 messages", "1 kB and the largest clip"
    asked, said = "40 and 4,000 characters", "20 and 2,000 characters"
    yield Case("`/me/ai`", "1 and 2,000 conversations", lambda: client.get("/me/ai"))
    yield Case("`/me/ai/ID`", messages, lambda: client.get(f"/me/ai/{key}"))
    yield Case("`conversations/ID`", messages, lambda: client.get(f"{API}/conversations/{key}"))
    yield Case(
        "`chat`, going on", messages, lambda: post("chat", message=question(), conversation=key)
    )
    yield Case("`chat`", asked, lambda: post("chat", message=question(40 * size)))
    yield Case("`chat`, spoken", clips, lambda: post("chat", audio=audio))
    yield Case("`stt`", clips, lambda: post("stt", audio=audio))
    yield Case("`tts`", said, lambda: post("tts", text=question(20 * size)))
    yield Case(
        "`translate`", said, lambda: post("translate", text=question(20 * size), target_lang="fr")
    )
    search = partial(client.post, "/api/v1/knowledge/search")
    yield Case("`knowledge/search`", asked, lambda: search(json={"query": question(40 * size)}))


def completions(site, large):
    client = site.program(site.user("e004"))
    history = [
        {"role": role, "content": handbook(site, 16_000 if large else 200)}
        for role in ["user", "assistant"] * (30 if large else 1)
    ]

    def ask(stream):
        messages = [*history, {"role": "user", "content": question()}]
        body = {"model": "default", "messages": messages, "stream": stream}
        assert "Sources" in client.post("/v1/chat/completions", json=body).text

    sizes = "2 messages, and 60 that fill 1 MB"
    yield Case("`/v1`", sizes, partial(ask, False))
    yield Case("`/v1`, streamed", sizes, partial(ask, True))


@cache
def _desk(site):
    desk = site.stack.enter_context(Desk().running())
    connect(desk.url)
    return desk


def mcp_call(site, large):
    desk, client = _desk(site), site.program(site.user("e004"))

    def returning(count):
        """Structured, and again as text, as the SDK's servers do."""
        data = {"result": [{"id": n, "title": f"Printer {n} is out of ink"} for n in range(count)]}
        content = [{"type": "text", "text": json.dumps(each)} for each in data["result"]]
        desk.result = {"content": content, "structuredContent": data}

    def ask(ok):
        message = f"Call desk__find {json.dumps({'words': question()})}"
        step = client.post(f"{API}/chat", json={"message": message}).json()["steps"][-1]
        assert (step["tool"], step["ok"]) == ("desk__find", ok), str(step)[:500]

    returning(900 if large else 1)
    yield Case("An answer with an MCP call", "1 and 900 records", partial(ask, True))
    returning(25_000 if large else 1)
    yield Case("The same, refused as too large", "1 record, and 3.5 MB", partial(ask, not large))


def attachment(site, large):
    client = site.browser(site.user(f"attacher-{large}"))
    text, last = handbook(site, 2_400_000 if large else 2000), {}

    def upload():
        file = ("handbook.md", f"{question()}\n\n{text}".encode())
        last["file"] = client.post(f"{API}/attachments", files={"file": file}).json()["id"]

    def ask(**more):
        reply = client.post(f"{API}/chat", json={"message": question(), **more}).json()
        last["conversation"] = reply["conversation"]

    sizes = "2,000 and 2,400,000 characters"
    yield Case("Attaching a file", sizes, upload)
    yield Case("Its first question", sizes, lambda: ask(attachments=[last["file"]]), upload)
    yield Case("A follow-up", sizes, lambda: ask(conversation=last["conversation"]))
