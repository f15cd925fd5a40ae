"""OpenAI's wire: what its strictest servers refuse, and scripted answers as they write them."""

import asyncio
import base64
import json
import re
import threading
from email.parser import BytesParser

from aiohttp import web

from . import model
from .rules import require
from .script import REFERENCE, Raw, audio, raw, say
from .wire import dumps

MODELS = {"chat": "llama", "embed": "minilm", "stt": "whisper", "tts": "kokoro"}
PATHS = {
    "chat/completions": "chat",
    "embeddings": "embed",
    "audio/transcriptions": "stt",
    "audio/speech": "tts",
}
_FIELDS = {
    "chat": {"model", "messages", "stream", "stream_options", "tools", "tool_choice"},
    "embed": {"model", "input", "encoding_format"},
    "stt": {"model", "file", "filename"},
    "tts": {"model", "input", "voice", "response_format"},
}
_FINISH = {"STOP": "stop", "MAX_TOKENS": "length", "SAFETY": "content_filter"}


def error(status, message, **fields):
    return raw({"error": {"message": message, "type": "invalid_request_error", **fields}}, status)


def deltas(*items, finish="stop", done=True):
    """A stream of these deltas. Text is content, and bytes are a whole line."""
    events = [{"content": item} if isinstance(item, str) else item for item in items]
    lines = [each + b"\n\n" if isinstance(each, bytes) else _chunk(each) for each in events]
    ending = [_chunk({}, finish)] * bool(finish) + [b"data: [DONE]\n\n"] * done
    return raw(b"".join(lines + ending), content_type="text/event-stream")


def recordings():
    return sorted((REFERENCE.parent / "openai" / "recorded").glob("*.json"))


def form(content_type, data):
    """A multipart body, as a dict."""
    message = BytesParser().parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + data)
    fields = {}
    for part in message.get_payload():
        value, filename = part.get_payload(decode=True), part.get_filename()
        name = part.get_param("name", header="content-disposition")
        fields |= {name: value, "filename": filename} if filename else {name: value.decode()}
    return fields


def check(kind, body):
    require(set(body) <= _FIELDS[kind], f"Extra inputs: {set(body) - _FIELDS[kind]}.")
    if kind == "chat":
        _check_chat(body)
    elif kind == "stt":
        known = re.search(r"\.(flac|mp3|mp4|m4a|ogg|wav|webm)$", body["filename"])
        require(known and body["file"], "Unrecognized file format.")
    elif kind == "embed":
        require(0 < len(body["input"]) <= 32 and all(body["input"]), "Invalid input.")
    else:
        require(body["voice"] and 0 < len(body["input"]) <= 4096, "Invalid input.")


def unscripted(kind, body, width):
    if kind == "chat":
        return model.chat(_as_gemini(body))
    if kind == "embed":
        vectors = [model.embedding(text, width) for text in body["input"]]
        data = [{"index": i, "embedding": each} for i, each in enumerate(vectors)]
        return raw(dumps({"data": data}))
    return say(model.HEARD) if kind == "stt" else audio(model.tone(0.1 + len(body["input"]) / 2000))


async def send(request, answer, kind, body, prompt_tokens):
    if answer.delay:
        await asyncio.sleep(answer.delay)
    if isinstance(answer, Raw):
        headers = {"Content-Type": answer.content_type}
        return web.Response(body=answer.body, status=answer.status, headers=headers)
    if kind == "chat" or not answer.parts:
        return await _stream(request, answer, body, prompt_tokens)
    if kind == "stt":
        return web.json_response({"text": answer.parts[0]["text"]})
    return web.Response(body=base64.b64decode(answer.parts[0]["inlineData"]["data"]))


async def _stream(request, answer, body, prompt_tokens):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    calls = size = 0

    async def write(data):
        await response.prepare(request)
        await response.write(data)

    for part in answer.parts:
        if isinstance(part, threading.Event):
            while not part.is_set():  # noqa: ASYNC110 (another thread sets it)
                await asyncio.sleep(0.005)
        elif call := part.get("functionCall"):
            arguments = json.dumps(call["args"])
            opening = {"id": f"{call['id']:0>9}", "function": {"name": call["name"]}}
            pieces = [{"function": {"arguments": each}} for each in (arguments[:3], arguments[3:])]
            each = ({"tool_calls": [{"index": calls, **piece}]} for piece in (opening, *pieces))
            await write(b"".join(map(_chunk, each)))
            calls, size = calls + 1, size + len(arguments)
        else:
            if size and answer.gap:
                await asyncio.sleep(answer.gap)
            size += len(part["text"])
            await write(_chunk({"reasoning" if part.get("thought") else "content": part["text"]}))

    if answer.finish == "hang":
        await asyncio.Event().wait()
    elif answer.finish == "cut":
        await asyncio.sleep(answer.gap)
        request.transport.close()
    elif isinstance(answer.finish, Raw):
        await write(b"data: %s\n\n" % dumps(json.loads(answer.finish.body)))
    else:
        ending = _chunk({}, "tool_calls" if calls else _FINISH[answer.finish])
        if body.get("stream_options"):
            usage = {"prompt_tokens": prompt_tokens, "completion_tokens": -(-size // 4)}
            ending += b"data: %s\n\n" % dumps({"choices": [], "usage": usage})
        await write(ending + b"data: [DONE]\n\n")
    return response


def _chunk(delta, finish=None):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "model": MODELS["chat"]}
    return b"data: %s\n\n" % dumps(head | {"choices": choices})


def _check_chat(body):
    require(body.get("stream"), "The stand-in only streams.")
    require(body.get("tools", True), "tools must not be empty.")
    require("tools" in body or "tool_choice" not in body, "tool_choice needs tools.")
    for tool in body.get("tools", ()):
        function = tool["function"]
        require(re.fullmatch(r"[\w-]{1,64}", function["name"], re.ASCII), "Invalid name.")
        require("properties" in function["parameters"], "Object schema missing properties.")
    roles = "".join(message["role"][0] for message in body["messages"])
    require(re.fullmatch(r"s?u(a(u|t+))*", roles), f"Roles must alternate, not {roles}.")
    waiting = []
    for message in body["messages"]:
        require(message["content"] or message.get("tool_calls"), "A message has no content.")
        if message["role"] == "tool":
            require(waiting and message["tool_call_id"] == waiting.pop(0), "Unexpected call id.")
            continue
        require(not waiting, "Calls and results differ in number.")
        for call in message.get("tool_calls", ()):
            require(re.fullmatch(r"[A-Za-z0-9]{9}|call_\w+", call["id"]), "Invalid call id.")
            require(call["id"] not in waiting, "Duplicate call id.")
            require(isinstance(json.loads(call["function"]["arguments"]), dict), "Bad arguments.")
            waiting.append(call["id"])
    require(not waiting, "Calls and results differ in number.")


def _as_gemini(body):
    """Enough of the request for the unscripted model, which reads Gemini's."""
    contents = []
    for message in body["messages"]:
        role, content = message["role"], message["content"]
        if role == "assistant":
            contents.append({"role": "model", "parts": []})
        elif role == "tool":
            if contents[-1]["role"] == "model":
                contents.append({"role": "user", "parts": []})
            contents[-1]["parts"].append({"functionResponse": {"response": json.loads(content)}})
        elif role == "user":
            texts = content.split("\n\n") if isinstance(content, str) else [""]
            contents.append({"role": "user", "parts": [{"text": text} for text in texts]})
    tools = [{"functionDeclarations": [tool["function"] for tool in body.get("tools", ())]}]
    mode = "ANY" if body.get("tool_choice") == "required" else "AUTO"
    config = {"functionCallingConfig": {"mode": mode}}
    return {"contents": contents, "tools": tools, "toolConfig": config}
