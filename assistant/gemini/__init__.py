"""An async client for Gemini's REST API (Developer API and Vertex AI), free of Django."""

from .client import Gemini
from .contents import (
    Call,
    audio_part,
    calls_in,
    model_content,
    request,
    results_content,
    user_content,
)
from assistant.llm.errors import GeminiError, Misconfigured, Rejected, Unavailable
from assistant.llm.meter import Meter
from .reply import Reply, Restart
from .endpoint import Service

__all__ = [
    "Call",
    "Gemini",
    "GeminiError",
    "Meter",
    "Misconfigured",
    "Rejected",
    "Reply",
    "Restart",
    "Service",
    "Unavailable",
    "audio_part",
    "calls_in",
    "model_content",
    "request",
    "results_content",
    "user_content",
]
