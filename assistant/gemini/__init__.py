"""An async client for Gemini's REST API (Developer API and Vertex AI), free of Django."""

from assistant.llm import Call, Meter, Misconfigured, Rejected, Reply, Restart, Unavailable

from .client import Gemini
from .contents import request, user_content
from .endpoint import Service
from .model import GeminiModel

__all__ = [
    "Call",
    "Gemini",
    "GeminiModel",
    "Meter",
    "Misconfigured",
    "Rejected",
    "Reply",
    "Restart",
    "Service",
    "Unavailable",
    "request",
    "user_content",
]
