"""Tries each thing that Parloir asks of Gemini, and says what to fix."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Literal, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from assistant.chat import spend
from assistant.backoffice.waiting import wait_for
from assistant.gemini import GeminiError, Meter, Misconfigured, Reply, Unavailable, request, results_content, user_content
from assistant.gemini.codec import Json
from assistant.chat.question import Asker
from assistant.service import gemini
from assistant.tools import registry
from knowledge.embedding.protocol import EmbeddingError, embedder

TIMEOUT = 30
CLOCK = "get_server_time"


@dataclass(frozen=True)
class Finding:
    name: str
    model: str
    outcome: Literal["ok", "failed", "skipped"]
    advice: str = ""
    ms: int = 0


@require_POST
def view(http: HttpRequest) -> HttpResponse:
    if not http.user.has_perm("assistant.test_connection"):
        raise PermissionDenied
    meters: dict[str, Meter] = defaultdict(Meter)
    findings = wait_for(examine, meters)
    for model, meter in meters.items():
        spend.record(Asker(cast(User, http.user)), model, "test", meter)
    return render(http, "studio/findings.html", {"findings": findings})


async def examine(meters: dict[str, Meter]) -> list[Finding]:
    """All the checks at once. `meters` gives the meter of each model."""
    chat, tts = settings.GEMINI_MODEL, settings.GEMINI_TTS_MODEL
    speech = gemini().speak(tts, "Hello.", settings.GEMINI_TTS_VOICE, meters[tts])
    findings = await asyncio.gather(
        _check(_("Chat"), chat, "GEMINI_MODEL", _ask([user_content("Say hello.")], meters[chat])),
        _check(_("Tool round trip"), chat, "GEMINI_MODEL", _use_tool(meters[chat])),
        _embed(),
        _check(_("Speech"), tts, "GEMINI_TTS_MODEL, GEMINI_TTS_VOICE", speech),
    )
    return list(findings)


async def _check(name: str, model: str, setting: str, attempt: Awaitable[object]) -> Finding:
    started = time.monotonic()
    try:
        async with asyncio.timeout(TIMEOUT):
            await attempt
    except (GeminiError, EmbeddingError, TimeoutError) as error:
        return Finding(name, model, "failed", _advice(error, setting))
    return Finding(name, model, "ok", ms=round(1000 * (time.monotonic() - started)))


def _advice(error: Exception, setting: str) -> str:
    cause = error.__cause__ if isinstance(error, EmbeddingError) else error
    if isinstance(cause, Misconfigured):
        return str(error)  # it names the setting
    if isinstance(cause, Unavailable | TimeoutError):
        hint = _("Try again later. If it lasts, check your quota, the network and %(setting)s.")
        return f"{error} {hint % {'setting': 'GEMINI_BASE_URL'}}".strip()
    hint = _("Check %(setting)s.") % {"setting": setting}
    return f"{error} {hint}"


async def _ask(contents: list[Json], meter: Meter, **extra: Json) -> Reply:
    """One call, streamed and with a tool declared, as a question's is."""
    model, tools = settings.GEMINI_MODEL, [registry.tools[CLOCK].declaration]
    body = request(contents, system="Answer in a few words.", tools=tools, model=model) | extra
    *_text, reply = [item async for item in gemini().stream(model, body, meter)]
    return cast(Reply, reply)


async def _use_tool(meter: Meter) -> None:
    question = user_content(f"What time is it? Call {CLOCK}.")
    reply = await _ask([question], meter, toolConfig={"functionCallingConfig": {"mode": "ANY"}})
    if not reply.calls:
        raise GeminiError("The model called no tool.")
    results = results_content(reply.calls, [{"output": "Noon."}] * len(reply.calls))
    await _ask([question, reply.content, results], meter)


async def _embed() -> Finding:
    name = _("Embedding")
    if (source := embedder()) is None:
        advice = _("PARLOIR_EMBEDDER is none: search uses keywords only.")
        return Finding(name, "", "skipped", advice)
    local = settings.PARLOIR_EMBEDDER == "local"
    setting = "PARLOIR_LOCAL_MODEL" if local else "GEMINI_EMBED_MODEL"
    return await _check(name, source.model, setting, source.passages(["Test"], ["Hello."]))
