"""The voice API, and the live translation page."""

import logging
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ParseError, Throttled
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from assistant.conversations import threads
from assistant.api.base import PublicView, StaffView, View
from assistant.api.errors import json_response
from assistant.api.limits import Limit
from assistant.database import visit
from assistant.gemini import GeminiError
from assistant.models import Turn
from assistant.pages.strings import strings
from assistant.voice import interpreter, sentences, speech, tokens
from assistant.api import voice_serializers

logger = logging.getLogger(__name__)

SEARCH_MODE = gettext_lazy("Voice and translation need Gemini, and this server is in search mode.")
# One answer takes a request for each sentence, which would exhaust the limits on chat.
SPEECH_LIMIT = Limit("tts", "PARLOIR_RATE_TTS")


class VoiceView(View):
    def valid(self, shape: type[Serializer]) -> Any:
        if settings.PARLOIR_MODE == "search":
            raise ParseError(SEARCH_MODE)
        return super().valid(shape)


class Transcribe(VoiceView, StaffView):
    """Write down a clip, word for word."""

    @extend_schema(request=voice_serializers.Recording, responses=voice_serializers.Transcription)
    async def post(self, request: Request) -> HttpResponse:
        audio = self.valid(voice_serializers.Recording)["audio"]
        return json_response({"text": await interpreter.transcribe(self.asker, audio)})


class Translate(VoiceView, StaffView):
    """Translate a text or a clip."""

    @extend_schema(request=voice_serializers.Original, responses=voice_serializers.Translation)
    async def post(self, request: Request) -> HttpResponse:
        data, asker = self.valid(voice_serializers.Original), self.asker
        source = data.get("text") or await interpreter.transcribe(asker, data["audio"])
        translated = source and await interpreter.translate(asker, source, data["target_lang"])
        audio = None
        if translated and data.get("speak"):
            try:
                audio = await speech.speak(asker, translated)
            except (GeminiError, Throttled) as error:
                logger.warning("A translation was not spoken: %s", error)
        return json_response({"source_text": source, "translated": translated, "audio": audio})


class StaffSpeak(VoiceView, StaffView):
    """Speak a text."""

    limit = SPEECH_LIMIT

    @extend_schema(request=voice_serializers.TextToSpeak, responses=voice_serializers.Speech)
    async def post(self, request: Request) -> HttpResponse:
        data = self.valid(voice_serializers.TextToSpeak)
        return json_response(await speech.speak(self.asker, data["text"], data.get("voice")))


class PublicSpeak(VoiceView, PublicView):
    """Speak a sentence that the assistant wrote."""

    limit = SPEECH_LIMIT

    @extend_schema(request=voice_serializers.SignedSentence, responses=voice_serializers.Speech)
    async def post(self, request: Request) -> HttpResponse:
        text = self.valid(voice_serializers.SignedSentence)["text"]
        return json_response(await speech.speak(self.asker, text))


class Sentences(VoiceView):
    limit = SPEECH_LIMIT

    @extend_schema(request=voice_serializers.TurnToRead, responses=voice_serializers.SignedSentences)
    async def post(self, request: Request) -> HttpResponse:
        data = self.valid(voice_serializers.TurnToRead)
        own = threads.owned(self.asker.user).filter(pk=data["conversation"])
        turns = Turn.objects.filter(conversation__in=own).only("reply", "sources")
        turn = await visit(lambda: get_object_or_404(turns, pk=data["turn"]))
        spoken = sentences.split(turn.reply, {source["n"] for source in turn.sources})
        signed = [{"text": text, "token": tokens.sign(text)} for text in spoken]
        return json_response({"sentences": signed})


class StaffSentences(Sentences, StaffView):
    """The speakable sentences of one of the user's answers."""


class PublicSentences(Sentences, PublicView):
    """The speakable sentences of an answer to a visitor."""


@login_required
def translator(request: HttpRequest) -> HttpResponse:
    context = {
        "refusal": SEARCH_MODE if settings.PARLOIR_MODE == "search" else "",
        "strings": strings() | {"missing": _("This part was not translated.")},
    }
    return render(request, "pages/translate.html", context)
