"""Validates a chat request and has it answered, the same way at every door."""

from collections.abc import AsyncIterator
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.request import Request

from assistant.api import slots
from assistant.api.base import validated
from assistant.api.fields import AssistantField, AudioField, LanguageField, accepted_language
from assistant.chat import background
from assistant.chat.ask import ask
from assistant.chat.attachments.keeping import MOST_FILES
from assistant.chat.errors import Unable
from assistant.chat.events import Event
from assistant.chat.history import STAFF_MESSAGES, VISITOR_MESSAGES
from assistant.chat.question import Asker, Decision, Question
from assistant.llm import Message
from assistant.voice import abilities
from assistant.voice.narration import with_sentences
from prompts import languages

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


class MessageSerializer(serializers.Serializer):
    role = serializers.RegexField("^(user|model)$", error_messages={"invalid": "user | model"})
    text = serializers.CharField(allow_blank=True)


class HistoryField(serializers.ListField):
    """A client may send all that it has: only the end is read, and a long message is cut."""

    child = MessageSerializer()

    def __init__(self, messages: int, characters: int) -> None:
        super().__init__(**OPTIONAL)
        self.messages, self.characters = messages, characters

    def to_internal_value(self, data: Any) -> Any:
        items = super().to_internal_value(
            data[-self.messages :] if isinstance(data, list) else data
        )
        return tuple(Message.of(item["role"], item["text"][: self.characters]) for item in items)


class ReplyLanguageField(LanguageField):
    def to_internal_value(self, data: Any) -> str:
        auto = isinstance(data, str) and data.strip().lower() == languages.AUTO
        return languages.AUTO if auto else super().to_internal_value(data)


class DecisionSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    approve = serializers.BooleanField()

    def validate(self, attrs: dict[str, Any]) -> Decision:
        return Decision(**attrs)


class VisitorQuestion(serializers.Serializer):
    """Exactly one of `message` and `audio`."""

    message = serializers.CharField(max_length=1000, allow_blank=True, **OPTIONAL)
    audio = AudioField(256_000, **OPTIONAL)
    lang = ReplyLanguageField(allow_blank=True, help_text="A code, or `auto`.", **OPTIONAL)
    conversation = serializers.UUIDField(**OPTIONAL)
    assistant = AssistantField()
    history = HistoryField(VISITOR_MESSAGES, 4000)
    speak = serializers.BooleanField(required=False, help_text="Send `sentence` events.")
    background = serializers.BooleanField(
        required=False, help_text="Go on answering if the connection closes."
    )
    key = serializers.CharField(
        min_length=20,
        max_length=100,
        help_text="Random. A question is stored once for each.",
        **OPTIONAL,
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in attrs.items() if value}
        kinds = [name for name in ("message", "audio", "approval") if name in self.fields]
        if sum(name in given for name in kinds) != 1:
            message = _("Send exactly one of: %(choices)s.") % {"choices": ", ".join(kinds)}
            raise serializers.ValidationError({"message": message})
        if {"approval", "replace"} <= given.keys():
            message = _("Send exactly one of: %(choices)s.") % {"choices": "approval, replace"}
            raise serializers.ValidationError({"replace": message})
        if given.keys() & {"approval", "replace"} and "conversation" not in given:
            raise serializers.ValidationError({"conversation": self.error_messages["required"]})
        if "audio" in given:
            try:
                abilities.listening()
            except Unable as error:
                raise serializers.ValidationError({"audio": str(error)}) from None
        return given


class StaffQuestion(VisitorQuestion):
    """Exactly one of `message`, `audio` and `approval`."""

    message = serializers.CharField(max_length=4000, allow_blank=True, **OPTIONAL)
    audio = AudioField(716_800, **OPTIONAL)
    history = HistoryField(STAFF_MESSAGES, 16_000)
    approval = DecisionSerializer(**OPTIONAL)
    attachments = serializers.ListField(
        child=serializers.UUIDField(), max_length=MOST_FILES, help_text="Uploads' ids.", **OPTIONAL
    )
    replace = serializers.IntegerField(
        min_value=1, help_text="The last turn, whose place this question takes.", **OPTIONAL
    )


def events(request: Request, asker: Asker) -> AsyncIterator[Event]:
    data = validated(request, StaffQuestion if asker.user else VisitorQuestion)
    data["auto"] = data.get("lang") == languages.AUTO
    if data["auto"] or "lang" not in data:
        # Staff may have picked a language, which a cookie keeps. A visitor's cookies never count.
        picked = asker.user and languages.normalise(translation.get_language() or "")
        data["lang"] = picked or accepted_language(request)
    if data["auto"]:
        data["lang"] = languages.guess(data.get("message", ""), data["lang"]) or data["lang"]
    question = Question(asker, **data)
    answering = slots.holding(asker, ask(question))
    if question.background:
        answering = background.kept(answering, resumed=bool(question.approval))
    return with_sentences(answering) if question.audio or question.speak else answering
