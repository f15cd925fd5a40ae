"""The models' streams: any bytes give a sound reply or a declared error, however they are cut."""

import asyncio
import json
import random
import zlib
from itertools import pairwise

import atheris
import httpx

from assistant.gemini import Gemini, GeminiModel, Service
from assistant.llm import Message, Meter, ModelError, Request, Restart
from assistant.llm.codec import encode
from assistant.llm.openai import OpenAI, OpenAIModel
from tests.servers import SHARED

LONGEST = 4000
REQUEST = Request("", [Message.of("user", "Hello?")])
VALUES = [
    *(None, True, -1, 0, 1, 1.5, 10**12, 10**30, float("inf"), [], {}, [{}], [None]),
    *("", " ", "a", "\0", "\ud83d", "{", "}", '{"a":', "{}", "null", "<think>", "</think>", "<"),
    *("think>", "/think>", "stop", "length", "STOP", "SAFETY", "MALFORMED_FUNCTION_CALL", 401),
    *("DEEP", '{"a":DEEP}', '{"a":1e999}', '{"a":"\\u0000"}'),
]
KEYS = ["error", "code", "index", "id", "reasoning", "reasoning_details", "thought", "args"]
_loop = asyncio.new_event_loop()


def seeds():
    """The first byte chooses the reader."""
    yield b'1data: {"choices":[{"delta":{"content":"<think>a</think>b"}}]}\n\ndata: [DONE]'
    yield b'0data: {"candidates":[{"content":{"parts":[{"text":"a"}]},"finishReason":"STOP"}]}'
    for readers, wire in [("0", "gemini"), ("12", "openai")]:
        for file in (SHARED / wire / "recorded").glob("*.json"):
            for exchange in json.loads(file.read_bytes())["exchanges"]:
                body = exchange["response"]["body"]
                lines = (body if isinstance(body, str) else json.dumps(body)).split("\n")
                short = "\n".join(lines[:6] + lines[6:][-6:])
                yield from (f"{reader}{short}".encode() for reader in readers)


def mutate(data, size, seed):
    """Mostly one value of one event, since few changes of bytes leave JSON whole."""
    chance, lines = random.Random(seed), data[1:].split(b"\n")
    events = [n for n, line in enumerate(lines) if line.startswith(b"data: {")]
    try:
        nodes = [event := json.loads(lines[at := chance.choice(events)][5:])]
    except (ValueError, IndexError, RecursionError):
        nodes = []
    if not nodes or chance.random() < 0.2:
        return atheris.Mutate(data, size)
    for node in nodes:  # which grows
        inner = node.values() if isinstance(node, dict) else node
        nodes += [each for each in inner if each and isinstance(each, dict | list)]
    node = chance.choice(nodes)
    keys = [*node, chance.choice(KEYS)] if isinstance(node, dict) else range(len(node))
    node[chance.choice(keys)] = chance.choice(VALUES)
    lines[at : at + chance.randint(0, 1)] = [b"data: " + json.dumps(event).encode()]
    return (data[:1] + b"\n".join(lines))[:size]


def check(data):
    deep = b"[" * 700 + b"]" * 700
    reader, body = sum(data[:1]) % 3, data[1:].replace(b'"DEEP"', deep).replace(b"DEEP", deep)
    cuts = random.Random(zlib.crc32(data)).choices(range(len(body) + 1), k=12)
    pieces = [body[start:end] for start, end in pairwise([0, *sorted(cuts), len(body)])]
    whole, cut = (_loop.run_until_complete(_read(reader, each)) for each in ([body], pieces))
    assert whole == cut, (whole, cut)


async def _read(reader, chunks):
    async def body():
        for chunk in chunks:
            yield chunk

    transport = httpx.MockTransport(lambda _: httpx.Response(200, content=body()))
    options = {"transport": transport, "backoff": 1000}  # too long for a second attempt
    if reader:
        client = OpenAI("http://127.0.0.1/v1", **options)
        model = OpenAIModel(client, "llama" if reader == 1 else "qwq", "")
    else:
        model = GeminiModel(Gemini(Service("key", base_url="http://127.0.0.1"), **options), "m", "")
    shown, meter = "", Meter()
    try:
        *pieces, reply = [item async for item in model.stream(REQUEST, meter)]
    except ModelError as error:
        return type(error)
    finally:
        assert all(0 <= count < 2**31 for count in vars(meter).values()), meter
    for piece in pieces:
        shown = "" if isinstance(piece, Restart) else shown + piece
    assert shown.strip() == reply.text.strip(), (shown, reply.text)
    calls = [(call.name, call.args) for call in reply.calls]
    stored = json.dumps([reply.text, calls], ensure_ascii=False, allow_nan=False).encode()
    assert b"\\u0000" not in stored.replace(b"\\\\", b""), stored
    encode(reply.content)  # it goes back with the results of its calls
    return reply.text, calls, reply.finish, meter
