"""What comes in through any door, once it is validated."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from ipaddress import ip_address, ip_network
from uuid import UUID

from django.contrib.auth.models import User

from assistant.llm import Audio, Message
from assistant.models import Attachment
from prompts import languages

# By IP version: the prefixes that one customer may hold, each with the addresses' shares it gets.
PREFIXES = {4: {32: 1, 24: 4}, 6: {64: 1, 56: 2, 48: 4}}


@dataclass(frozen=True)
class Asker:
    user: User | None  # None for a visitor
    address: str = "0.0.0.0"
    site: str = ""  # the origin of a visitor's page, when it is on another site

    @cached_property
    def networks(self) -> dict[str, int]:
        """The address, then the wider networks that it is in, each with its number of shares."""
        address = ip_address(self.address)
        prefixes = PREFIXES[address.version].items()
        return {str(ip_network((address, size), strict=False)): n for size, n in prefixes}


@dataclass(frozen=True)
class Decision:
    id: UUID
    approve: bool


@dataclass(frozen=True)
class Question:
    """It holds exactly one of a message, a recording and the answer to an approval."""

    asker: Asker
    lang: str  # one of the seven: that of notices and tools, and of the reply unless `auto`
    message: str = ""
    audio: Audio | None = None
    approval: Decision | None = None
    conversation: UUID | None = None
    history: Sequence[Message] = ()
    preface: str = ""  # a client's system message, which opens `history` as the user's words
    cited: Sequence[str] = ()  # the titles of the sources of the last answer in `history`
    origins: Sequence[int] = ()  # of the passages that the answers in `history` drew on
    attachments: Sequence[UUID] = ()  # the files that are sent with it
    files: Sequence[Attachment] = ()  # all those of its conversation, the latest first
    speak: bool = False
    assistant: str = ""  # a slug; without one, the conversation's or the default
    auto: bool = False  # the reply is in the question's language, whichever that is
    background: bool = False  # the answer goes on if its client leaves
    replace: int | None = None  # the conversation's last turn, whose place it takes
    key: str = ""  # its client's name for it, under which it is stored once at most

    @property
    def reply_lang(self) -> str:
        return languages.AUTO if self.auto else self.lang
