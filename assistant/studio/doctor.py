"""Tries each thing that Parloir asks of its models, and says what to fix."""

import asyncio
import base64
import io
import secrets
import time
import wave
from collections import defaultdict
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Literal, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from assistant.accounts.sso import provider
from assistant.chat import embedders, faults, spend
from assistant.chat.faults import Kind
from assistant.chat.question import Asker
from assistant.database import visit, wait_for
from assistant.llm import (
    Audio,
    Message,
    Meter,
    Misconfigured,
    ModelError,
    Reply,
    Request,
    Result,
    Unavailable,
    Unpaid,
)
from assistant.service import chat_model, prefix, speech_model, transcription_model
from assistant.tools import registry
from knowledge.embedding.protocol import EmbeddingError, embedder

TIMEOUT = 30
SLOW_TIMEOUT = 80  # For a local model. A page waits for it twice, and nginx.conf allows 180 s.
CLOCK = "get_server_time"
FILLER = "the sky is blue and the sea is deep "  # no tokenizer has fewer tokens than words for it
SMALLEST_CONTEXT = 256  # tokens. A server that reports fewer is not counting.


@dataclass(frozen=True)
class Finding:
    name: str
    model: str
    outcome: Literal["ok", "warning", "failed", "skipped"]
    advice: str = ""
    ms: int = 0


class Limited(Exception):
    """It works, short of what the message says."""


@require_POST
def view(http: HttpRequest) -> HttpResponse:
    if not http.user.has_perm("assistant.test_connection"):
        raise PermissionDenied
    meters: dict[str, Meter] = defaultdict(Meter)
    slow = settings.PARLOIR_MODE == "openai"
    findings = wait_for(examine, meters, SLOW_TIMEOUT if slow else TIMEOUT)
    for model, meter in meters.items():
        spend.record(Asker(cast(User, http.user)), model, "test", meter)
    return render(http, "studio/findings.html", {"findings": findings})


async def examine(meters: dict[str, Meter], seconds: float) -> list[Finding]:
    """`meters` gives the meter of each model, and `seconds` bounds each check."""
    model, setting = chat_model().name, f"{prefix()}_MODEL"
    meter, hello = meters[model], [Message.of("user", "Say hello.")]
    chat, tools, embedding, *voice = await asyncio.gather(
        _check(_("Chat"), model, setting, _ask(hello, meter), seconds),
        _check(_("Tool round trip"), model, setting, _use_tool(meter), seconds),
        _embed(meters, seconds),
        _speak(meters, seconds),
        *[_listen(meters, seconds)] if settings.PARLOIR_MODE == "openai" else [],
    )
    for finding in (chat, *voice):  # for the dashboard
        if finding.outcome == "failed":
            await visit(faults.note, finding.model, Kind.FAILED, finding.advice)
        elif finding.outcome == "ok":
            await visit(faults.clear, finding.model, Kind.FAILED)
    findings = [chat, tools, embedding, *voice]
    if settings.OIDC_ISSUER:
        findings.append(await asyncio.to_thread(_sign_on))
    if settings.PARLOIR_MODE == "openai" and chat.outcome == "ok":
        # Alone and last, since a local server would keep the others waiting.
        reading = _read_long_prompt(meter, seconds)
        findings.append(await _check(_("Long prompt"), model, setting, reading, None))
    return findings


async def _check(
    name: str, model: str, setting: str, attempt: Awaitable[object], seconds: float | None
) -> Finding:
    started = time.monotonic()
    try:
        async with asyncio.timeout(seconds):
            await attempt
    except Limited as limit:
        return Finding(name, model, "warning", str(limit))
    except (ModelError, EmbeddingError, TimeoutError) as error:
        return Finding(name, model, "failed", _advice(error, setting))
    return Finding(name, model, "ok", ms=round(1000 * (time.monotonic() - started)))


def _advice(error: Exception, setting: str) -> str:
    cause = error.__cause__ if isinstance(error, EmbeddingError) else error
    if isinstance(cause, Misconfigured | Unpaid):
        return str(error)  # it names the setting
    if isinstance(cause, Unavailable | TimeoutError):
        address = "OPENAI_BASE_URL" if setting.startswith("OPENAI") else "GEMINI_BASE_URL"
        hint = _("Try again later. If it lasts, check your quota, the network and %(setting)s.")
        return f"{error} {hint % {'setting': address}}".strip()
    hint = _("Check %(setting)s.") % {"setting": setting}
    return f"{error} {hint}"


async def _ask(messages: list[Message], meter: Meter, *, must_call: bool = False) -> Reply:
    """One call, streamed and with a tool declared, as a question's is."""
    tools = [registry.tools[CLOCK].declaration]
    request = Request("Answer in a few words.", messages, tools, must_call)
    *_text, reply = [item async for item in chat_model().stream(request, meter)]
    return cast(Reply, reply)


async def _use_tool(meter: Meter) -> None:
    model, question = chat_model().name, Message.of("user", f"What time is it? Call {CLOCK}.")
    reply = await _ask([question], meter, must_call=True)
    if not reply.calls and settings.PARLOIR_MODE != "openai":
        raise ModelError("The model called no tool.")
    await visit(faults.clear, model, Kind.TOOLS_REFUSED, Kind.TOOLS_IGNORED)
    if not reply.calls:
        kind = Kind.TOOLS_REFUSED if reply.tools_refused else Kind.TOOLS_IGNORED
        await visit(faults.note, model, kind)
        raise Limited(faults.without_tools(model, kind))
    results = Message("user", [Result(call, "Noon.") for call in reply.calls])
    await _ask([question, reply.message, results], meter)


async def _read_long_prompt(meter: Meter, seconds: float) -> None:
    """As long as the passages, and as much again for the prompts and the history.

    A server that cuts it says nothing, but counts fewer tokens and loses the word at its start.
    """
    code = str(10_000 + secrets.randbelow(90_000))
    filler = FILLER * (2 * settings.PARLOIR_PASSAGE_CHARACTERS // len(FILLER))
    text = f"The code is {code}.\n\n{filler}\n\nWhat is the code? Answer with the number alone."
    unknown = _("Could not tell whether the server cuts long prompts.")
    try:
        async with asyncio.timeout(seconds):
            reply = await chat_model().generate(Request("", [Message.of("user", text)]), meter)
    except TimeoutError:
        raise Limited(unknown + " " + _("It took too long.")) from None
    sent, read = len(text.split()), reply.prompt_tokens or 0
    if code in reply.text or read >= sent:
        return
    if read < SMALLEST_CONTEXT:
        raise Limited(unknown)
    message = _(
        "The server cuts long prompts: it read %(read)s tokens of %(sent)s or more. Raise its "
        "context length (OLLAMA_CONTEXT_LENGTH in Ollama), or lower PARLOIR_PASSAGE_CHARACTERS."
    )
    raise Misconfigured(message % {"read": read, "sent": sent})


async def _speak(meters: dict[str, Meter], seconds: float) -> Finding:
    name, setting = _("Speech"), f"{prefix()}_TTS_MODEL"
    if (model := speech_model()) is None:
        return _unused(name, setting)
    speech = model.speak("Hello.", None, meters[model.name])
    return await _check(name, model.name, f"{setting}, {prefix()}_TTS_VOICE", speech, seconds)


async def _listen(meters: dict[str, Meter], seconds: float) -> Finding:
    name, setting = _("Transcription"), "OPENAI_STT_MODEL"
    if (model := transcription_model()) is None:
        return _unused(name, setting)
    with wave.open(file := io.BytesIO(), "wb") as wav:  # a second of silence
        wav.setparams((1, 2, 16_000, 0, "NONE", ""))
        wav.writeframes(bytes(32_000))
    silence = Audio("audio/wav", base64.b64encode(file.getvalue()).decode())
    hearing = model.transcribe(silence, meters[model.name])
    return await _check(name, model.name, setting, hearing, seconds)


def _sign_on() -> Finding:
    name, issuer, started = _("Single sign-on"), settings.OIDC_ISSUER, time.monotonic()
    try:
        provider.check((settings.PARLOIR_URL or "http://localhost:8000") + reverse("sso_callback"))
    except (provider.Unreachable, provider.Rejected) as error:
        client = isinstance(error, provider.Rejected) and "client" in error.code
        setting = "OIDC_CLIENT_ID, OIDC_CLIENT_SECRET" if client else "OIDC_ISSUER"
        return Finding(name, issuer, "failed", _advice(error, setting))
    return Finding(name, issuer, "ok", ms=round(1000 * (time.monotonic() - started)))


def _unused(name: str, setting: str) -> Finding:
    if settings.PARLOIR_MODE == "search":
        return Finding(name, "", "skipped", _("Voice is off in search mode."))
    return Finding(name, "", "skipped", _("%(setting)s is not set.") % {"setting": setting})


async def _embed(meters: dict[str, Meter], seconds: float) -> Finding:
    name, chosen = _("Embedding"), settings.PARLOIR_EMBEDDER
    if (source := embedder()) is None:
        advice = _("PARLOIR_EMBEDDER is none: search uses keywords only.")
        return Finding(name, "", "skipped", advice)
    setting = "PARLOIR_LOCAL_MODEL" if chosen == "local" else f"{chosen.upper()}_EMBED_MODEL"
    with embedders.charged_to(meters[source.model]):
        call = source.passages(["Test"], ["Hello."])
        return await _check(name, source.model, setting, call, seconds)
