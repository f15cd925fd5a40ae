"""Reads a chat completion request as a question. Fields that are not named here are ignored."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field, extend_schema_serializer
from rest_framework import serializers
from rest_framework.serializers import ValidationError

from assistant.api.openai import additions
from assistant.api.questions import OPTIONAL
from assistant.chat.history import STAFF_MESSAGES
from assistant.llm import Message

LONGEST = 16_000  # characters of one message
PREFACES, SPEAKERS, RESULTS = ("system", "developer"), ("user", "assistant"), ("tool", "function")
ROLES = (*PREFACES, *SPEAKERS, *RESULTS)
TEXT_PARTS = ("text", "refusal")  # each holds its text under the name of its type
NO_TOOLS = "This assistant calls only its own tools, and cannot be required to call the client's."
PART = {
    "type": "object",
    "required": ["type"],
    "properties": {"type": {"type": "string"}, "text": {"type": "string"}},
}
MESSAGE = {
    "type": "object",
    "required": ["role"],
    "properties": {
        "role": {"enum": [*ROLES]},
        "content": {"type": ["string", "array", "null"], "items": PART},
    },
}
ASKING = f"The last is the user's: text alone, of up to {LONGEST} characters."


@extend_schema_field({"type": "array", "minItems": 1, "items": MESSAGE})
class MessagesField(serializers.Field):
    """To the fields of a `Question`. The client's own tool calls and results are left out."""

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, list) or not all(map(_is_message, data)):
            raise ValidationError(f"Send a list of messages, each with a role: {', '.join(ROLES)}.")
        said = [m for m in data if m["role"] == "user" or (m["role"] == "assistant" and _text(m))]
        if not said or said[-1]["role"] != "user":
            raise ValidationError("The last message must be the user's.")
        question, history = _question(said.pop()), []
        cited: list[str] = []
        for message in said[-STAFF_MESSAGES:]:
            if message["role"] == "user":
                history.append(Message.of("user", _text(message)[:LONGEST]))
            else:
                text, cited = additions.taken_off(_text(message), LONGEST)
                history.append(Message.of("model", text))
        preface = "\n\n".join(_text(m) for m in data if m["role"] in PREFACES).strip()[:LONGEST]
        return {"message": question, "history": history, "cited": cited, "preface": preface}


@extend_schema_serializer(component_name="ChatCompletionRequest")
class Body(serializers.Serializer):
    model = serializers.CharField(allow_blank=True, help_text="An assistant's slug.", **OPTIONAL)
    messages = MessagesField(help_text=ASKING)
    stream = serializers.BooleanField(**OPTIONAL)
    stream_options = serializers.DictField(**OPTIONAL)
    # Ignoring these would give the client something else than it is about to read.
    n = serializers.IntegerField(help_text="Only 1.", **OPTIONAL)
    response_format = serializers.DictField(help_text="Only of the type `text`.", **OPTIONAL)
    tool_choice = serializers.JSONField(help_text="Only `auto` or `none`.", **OPTIONAL)
    function_call = serializers.JSONField(help_text="Only `auto` or `none`.", **OPTIONAL)

    def validate_n(self, n: int | None) -> None:
        if n not in (None, 1):
            raise ValidationError("Only one choice is written: send 1.")

    def validate_response_format(self, wanted: dict[str, Any] | None) -> None:
        if wanted and wanted.get("type") != "text":
            raise ValidationError("Answers are Markdown text, never JSON.")

    def validate_tool_choice(self, choice: Any) -> None:
        match choice:
            case None | "auto" | "none" | {"allowed_tools": {"mode": "auto"}}:
                return
        raise ValidationError(NO_TOOLS)

    validate_function_call = validate_tool_choice


def _is_message(item: Any) -> bool:
    return isinstance(item, dict) and item.get("role") in ROLES


def _question(message: dict[str, Any]) -> str:
    """Nothing of it is ever dropped, as an earlier message's images and excess are."""
    if any(part["type"] not in TEXT_PARTS for part in _parts(message)):
        raise ValidationError(_("Only text can be sent here. Remove the image or file."))
    if not (text := _text(message)):
        raise ValidationError("The last message is empty.")
    if "\0" in text:
        raise ValidationError("The last message holds a null character.")
    if len(text) > LONGEST:
        detail = _("This message is too long: at most %(limit)s characters.") % {"limit": LONGEST}
        raise ValidationError(detail, "context_length_exceeded")
    return text


def _text(message: dict[str, Any]) -> str:
    texts = [part.get(part["type"]) for part in _parts(message) if part["type"] in TEXT_PARTS]
    return "\n".join(text for text in texts if isinstance(text, str)).strip()


def _parts(message: dict[str, Any]) -> list[dict[str, Any]]:
    match message.get("content"):
        case None:
            return []
        case str(text):
            return [{"type": "text", "text": text}]
        case list(parts) if all(isinstance(part, dict) and "type" in part for part in parts):
            return parts
    raise ValidationError("A message's content is text, or a list of parts that each have a type.")
