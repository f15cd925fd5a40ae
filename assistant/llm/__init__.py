"""What Parloir asks of any model provider, and what calling one takes. No Django here."""

from .errors import Misconfigured, ModelError, Rejected, Unavailable
from .messages import (
    Audio,
    Call,
    Declaration,
    Image,
    Message,
    Part,
    Reply,
    Request,
    Restart,
    Result,
    Text,
)
from .meter import Meter
from .protocol import ChatModel, SpeechModel, TranscriptionModel

__all__ = [
    "Audio",
    "Call",
    "ChatModel",
    "Declaration",
    "Image",
    "Message",
    "Meter",
    "Misconfigured",
    "ModelError",
    "Part",
    "Rejected",
    "Reply",
    "Request",
    "Restart",
    "Result",
    "SpeechModel",
    "Text",
    "TranscriptionModel",
    "Unavailable",
]
