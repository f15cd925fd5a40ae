"""The models that settings choose, one for each ability."""

from functools import cache

from django.conf import settings

from assistant.gemini import Gemini, GeminiModel, Service
from assistant.llm import ChatModel, SpeechModel, TranscriptionModel
from assistant.llm.openai import OpenAI, OpenAIModel


@cache
def gemini() -> Gemini:
    """The process's client."""
    service = Service(
        api_key=settings.GEMINI_API_KEY,
        vertex_project=settings.GEMINI_VERTEX_PROJECT,
        vertex_location=settings.GEMINI_VERTEX_LOCATION,
        base_url=settings.GEMINI_BASE_URL,
    )
    return Gemini(service, **_limits())


@cache
def openai() -> OpenAI:
    """The process's client."""
    return OpenAI(settings.OPENAI_BASE_URL, settings.OPENAI_API_KEY, **_limits())


def _limits() -> dict[str, float]:
    return {
        "patience": settings.PARLOIR_MODEL_SILENCE_SECONDS,
        "deadline": settings.PARLOIR_MODEL_CALL_SECONDS,
    }


def prefix() -> str:
    """How the settings of the chat model's provider begin."""
    return "OPENAI" if settings.PARLOIR_MODE == "openai" else "GEMINI"


def chat_model(name: str = "") -> ChatModel:
    """The model that settings name, or another of the same provider."""
    if settings.PARLOIR_MODE == "openai":
        return OpenAIModel(openai(), name or settings.OPENAI_MODEL)
    return GeminiModel(gemini(), name or settings.GEMINI_MODEL)


def transcription_model() -> TranscriptionModel | None:
    if settings.PARLOIR_MODE == "gemini":
        return GeminiModel(gemini(), settings.GEMINI_MODEL)
    if settings.PARLOIR_MODE == "openai" and settings.OPENAI_STT_MODEL:
        return OpenAIModel(openai(), settings.OPENAI_STT_MODEL)
    return None


def speech_model() -> SpeechModel | None:
    if settings.PARLOIR_MODE == "gemini":
        return GeminiModel(gemini(), settings.GEMINI_TTS_MODEL, settings.GEMINI_TTS_VOICE)
    if settings.PARLOIR_MODE == "openai" and settings.OPENAI_TTS_MODEL:
        return OpenAIModel(openai(), settings.OPENAI_TTS_MODEL, settings.OPENAI_TTS_VOICE)
    return None
