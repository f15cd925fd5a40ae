"""What comes in through any door, once it is validated."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User


@dataclass(frozen=True)
class Asker:
    user: User | None  # None for a visitor
    address: str = ""


@dataclass(frozen=True)
class Audio:
    mime: str
    data: str  # base64


@dataclass(frozen=True)
class Message:
    role: str  # "user" or "model"
    text: str


@dataclass(frozen=True)
class Decision:
    id: UUID
    approve: bool


@dataclass(frozen=True)
class Question:
    """It holds exactly one of a message, a recording and the answer to an approval."""

    asker: Asker
    lang: str
    message: str = ""
    audio: Audio | None = None
    approval: Decision | None = None
    conversation: UUID | None = None
    history: tuple[Message, ...] = ()
    speak: bool = False
